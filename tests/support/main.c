/* main.c - runs the suite of one Check program. */
#include "support/suite.h"
#include <stdlib.h>

int main(void) {
    /* Only to end a hang: Check's own 4 seconds are too few for a busy machine. */
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);

    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_VERBOSE);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
