/* A parent that owns a child, which points back weakly; and a name that both share until one edits
 * it. */
#include <mmx.h>
#include <stdio.h>

struct node {
    struct mmx_buffer *name;
    struct node *child;
    struct mmx_weak *parent;
};

static void drop_node(void *object) {
    struct node *node = object;
    mmx_ref_release(node->name);
    mmx_ref_release(node->child);
    mmx_weak_release(node->parent);
}

static bool show_family(struct mmx_ref_type *nodes) {
    MMX_SCOPED_REF struct node *parent = mmx_ref_alloc_zeroed(nodes, sizeof *parent);
    MMX_SCOPED_REF struct node *child = mmx_ref_alloc_zeroed(nodes, sizeof *child);
    if (!parent || !child || !(parent->name = mmx_buffer_create(NULL, "node A", 7))) return false;
    parent->child = mmx_ref_retain(child);
    child->parent = mmx_weak_create(parent);

    child->name = mmx_buffer_share(parent->name);
    char *name = mmx_buffer_edit(&child->name); /* only now is it copied */
    if (!name) return false;
    name[5] = 'B';

    MMX_SCOPED_REF struct node *found = mmx_weak_lock(child->parent);
    if (found) printf("%s belongs to %s\n", name, (const char *)mmx_buffer_bytes(found->name));
    return found;
}

int main(void) {
    struct mmx_ref_type *nodes =
        mmx_ref_type_create(&(struct mmx_ref_options){.name = "nodes", .destructor = drop_node});
    return nodes && show_family(nodes) && mmx_ref_type_destroy(nodes) ? 0 : 1;
}
