#include "report/formats/shares.h"

void mmx_shares_round(size_t *shares, const size_t *bytes, size_t count, struct mmx_scale scale,
                      size_t sum) {
    size_t given = 0;
    for (size_t i = 0; i < count; i++) {
        shares[i] = bytes[i] * scale.multiplier / scale.divisor;
        given += shares[i];
    }
    for (; given < sum; given++) {
        size_t neediest = count;
        size_t largest_remainder = 0;
        for (size_t i = 0; i < count; i++) {
            size_t exact = bytes[i] * scale.multiplier;
            size_t shown = shares[i] * scale.divisor;
            if (exact > shown + largest_remainder) {
                neediest = i;
                largest_remainder = exact - shown;
            }
        }
        if (neediest == count) return;
        shares[neediest]++;
    }
}
