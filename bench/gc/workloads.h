/* workloads.h - is included once for each collector, after runner.h's types and these macros:
 *
 *     NAME(name)                  the name, for this collector
 *     NEW_NODE(), NEW_STRING(bytes), NEW_TABLE(length)
 *     STORE(field, value)         for all but the newest object
 *     ROOT(name, object), GET(name), SET(name, object), DROP(name)
 *
 * Each returns a checksum of what it built. `scale` multiplies the live heap and the work. */

/* NOLINTBEGIN(misc-no-recursion) */
static struct node *NAME(bottom_up)(int depth) {
    if (!depth) return NEW_NODE();
    ROOT(left, NAME(bottom_up)(depth - 1));
    ROOT(right, NAME(bottom_up)(depth - 1));
    struct node *node = NEW_NODE();
    node->right = DROP(right);
    node->left = DROP(left);
    node->value = depth;
    return node;
}

static struct node *NAME(top_down)(int depth) {
    struct node *node = NEW_NODE();
    if (!depth) return node;
    node->value = depth;
    ROOT(parent, node);
    struct node *child = NAME(top_down)(depth - 1);
    STORE(((struct node *)GET(parent))->left, child);
    child = NAME(top_down)(depth - 1);
    STORE(((struct node *)GET(parent))->right, child);
    return DROP(parent);
}
/* NOLINTEND(misc-no-recursion) */

/* After GCBench: trees of every depth come and go beside one that stays, and an array. */
static uint64_t NAME(trees)(size_t scale) {
    int deepest = 16 + (63 - __builtin_clzll(scale));
    uint64_t sum = NAME(bottom_up)(deepest + 2)->value;
    ROOT(kept, NAME(top_down)(deepest));
    size_t array_bytes = scale * 4 * MIB;
    ROOT(array, memset(NEW_STRING(array_bytes), 1, array_bytes));
    for (int depth = 4; depth <= deepest; depth += 2)
        for (size_t i = 0; i < (size_t)16 << (deepest - depth); i++)
            sum += NAME(top_down)(depth)->value + NAME(bottom_up)(depth)->value;
    sum += ((char *)DROP(array))[array_bytes - 1];
    return sum + sum_of_tree(DROP(kept));
}

/* Four million nodes stay live in small trees. One new tree in four replaces one of them. */
static uint64_t NAME(live)(size_t scale) {
    size_t count = scale << 15;
    uint64_t sum = 0, random = 1;
    ROOT(table, NEW_TABLE(count));
    for (size_t i = 0; i < 9 * count; i++) {
        struct node *tree = NAME(bottom_up)(6);
        sum += tree->value;
        if (i < count || i % 4 == 0)
            STORE(((void **)GET(table))[i < count ? i : next_random(&random) % count], tree);
    }
    void **trees = DROP(table);
    for (size_t i = 0; i < count; i += 64) sum += sum_of_tree(trees[i]);
    return sum;
}

/* Strings of 8 to 128 bytes, each of which pushes an earlier one out of a table. */
static uint64_t NAME(strings)(size_t scale) {
    size_t count = scale << 10;
    uint64_t sum = 0, random = 1;
    ROOT(table, NEW_TABLE(count));
    for (size_t i = 0, slot = 0; i < scale * 20000000;
         i++, slot = slot + 1 < count ? slot + 1 : 0) {
        size_t length = 8 + next_random(&random) % 121;
        char *string = memset(NEW_STRING(length), (int)i, length);
        char **strings = GET(table);
        if (strings[slot]) sum += (unsigned char)strings[slot][7];
        STORE(strings[slot], string);
    }
    (void)DROP(table);
    return sum;
}

/* A table of four million pointers, whose entries are replaced and swapped at random. */
static uint64_t NAME(array)(size_t scale) {
    size_t count = scale << 22;
    uint64_t sum = 0, random = 1;
    ROOT(table, NEW_TABLE(count));
    for (size_t i = 0; i < 3 * count; i++) {
        struct node *node = NEW_NODE();
        node->value = i;
        struct node **nodes = GET(table);
        size_t to = i < count ? i : next_random(&random) % count;
        if (i >= count && i % 4 == 0) STORE(nodes[next_random(&random) % count], nodes[to]);
        STORE(nodes[to], node);
    }
    struct node **nodes = DROP(table);
    for (size_t i = 0; i < count; i += 64) sum += nodes[i]->value;
    return sum;
}

/* A queue of two million nodes: all outlive the young generation, and then all die. */
static uint64_t NAME(queue)(size_t scale) {
    size_t count = scale << 21;
    uint64_t sum = 0;
    ROOT(head, NEW_NODE());
    ROOT(tail, GET(head));
    for (size_t i = 0; i < 12 * count; i++) {
        struct node *node = NEW_NODE();
        node->value = i;
        STORE(((struct node *)GET(tail))->left, node);
        SET(tail, node);
        if (i < count) continue;
        struct node *first = GET(head);
        sum += first->value;
        SET(head, first->left);
        STORE(first->left, NULL);
    }
    (void)DROP(tail);
    (void)DROP(head);
    return sum;
}

/* A search tree of a million random keys, updated by copying the path from its root. */
static uint64_t NAME(map)(size_t scale) {
    size_t count = scale << 20;
    uint64_t random = 1;
    ROOT(root, NULL);
    ROOT(old, NULL);
    ROOT(copy, NULL);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = next_random(&random);
        SET(old, GET(root));
        SET(copy, NULL);
        for (bool is_leaf = false; !is_leaf;) {
            struct node *node = NEW_NODE(), *original = GET(old), *parent = GET(copy);
            is_leaf = !original;
            *node = is_leaf ? (struct node){.value = key} : *original;
            if (parent)
                STORE(*(key < parent->value ? &parent->left : &parent->right), node);
            else
                SET(root, node);
            SET(copy, node);
            SET(old, key < node->value ? node->left : node->right);
        }
    }
    (void)DROP(copy);
    (void)DROP(old);
    return sum_of_tree(DROP(root));
}

/* Half a million records, each a table of up to eight nodes and strings. One new record in eight
 * replaces one of them. */
static uint64_t NAME(records)(size_t scale) {
    size_t count = scale << 19;
    uint64_t sum = 0, random = 1;
    ROOT(table, NEW_TABLE(count));
    for (size_t i = 0; i < 9 * count; i++) {
        size_t length = 1 + next_random(&random) % 8;
        ROOT(record, NEW_TABLE(length));
        for (size_t j = 0; j < length; j++) {
            uint32_t roll = next_random(&random);
            void *item = j && roll & 64 ? NEW_STRING(1 + roll % 64) : NEW_NODE();
            if (!j) ((struct node *)item)->value = i;
            STORE(((void **)GET(record))[j], item);
        }
        void *finished = DROP(record);
        if (i < count || i % 8 == 0)
            STORE(((void **)GET(table))[i < count ? i : next_random(&random) % count], finished);
    }
    struct node ***records = DROP(table);
    for (size_t i = 0; i < count; i += 64) sum += records[i][0]->value;
    return sum;
}

static const struct workload NAME(workloads)[] = {
    {"trees", NAME(trees)},     {"live", NAME(live)},   {"strings", NAME(strings)},
    {"array", NAME(array)},     {"queue", NAME(queue)}, {"map", NAME(map)},
    {"records", NAME(records)},
};

#undef NAME
#undef NEW_NODE
#undef NEW_STRING
#undef NEW_TABLE
#undef STORE
#undef ROOT
#undef GET
#undef SET
#undef DROP
