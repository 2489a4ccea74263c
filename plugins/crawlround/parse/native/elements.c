/* Describes elements to Python: their attributes, their text, and their links. */
#include "walker.h"

enum { MAX_VISITS = 400 }; /* nested elements are each looked into */

static i32 traits_of(Walker *w, Node *node) {
    return node->type == ELEMENT_NODE ? w->setup.traits[tag_index(node)] : 0;
}

static Bytes text_of(Node *node) {
    return node->type == TEXT_NODE ? ((TextNode *)node)->text : (Bytes){0};
}

/* The next node in document order that lies within `root`. */
static Node *following(Node *node, Node *root, bool descend) {
    if (descend && node->first_child) {
        return node->first_child;
    }
    while (node != root && !node->next) {
        node = node->parent;
    }
    return node == root ? NULL : node->next;
}

static Bytes name_of(Walker *w, void *attribute) {
    Bytes name = {0};
    name.data = w->setup.attribute_name(attribute, &name.size);
    return name;
}

static Bytes value_of(Walker *w, void *attribute) {
    Bytes value = {0};
    value.data = w->setup.attribute_value(attribute, &value.size);
    return value.data ? value : (Bytes){(const u8 *)"", 0};
}

/* Fills in the values of the attributes that have a slot, and returns a bit for each. */
u64 read_attributes(Walker *w, Node *node, Bytes *values) {
    u64 present = 0;
    for (void *each = w->setup.first_attribute(node); each; each = w->setup.next_attribute(each)) {
        Bytes name = name_of(w, each);
        u64 candidates = name.size ? w->attributes_by_hash[attribute_hash(name.data, name.size)] : 0;
        for (; candidates; candidates &= candidates - 1) {
            int slot = __builtin_ctzll(candidates);
            const u8 *known = w->setup.names + slot * MAX_NAME;
            if ((size_t)w->setup.name_sizes[slot] == name.size && !memcmp(known, name.data, name.size)) {
                present |= (u64)1 << slot;
                values[slot] = value_of(w, each);
            }
        }
    }
    return present;
}

/* Appends up to `limit` bytes of an element's text, on one line, and returns the traits of the elements passed. */
i32 gather(Walker *w, Node *root, Buffer *out, size_t limit, Node **picture) {
    i32 found = 0;
    size_t start = out->size;
    size_t budget = 8 * limit + 4096; /* bytes to look at, with white space */
    bool is_apart = false;
    Node *node = root->first_child;
    for (int visits = 0; node && visits < MAX_VISITS && out->size - start < limit; visits++) {
        i32 traits = traits_of(w, node);
        found |= traits;
        is_apart |= (traits & APART) != 0;
        if (traits & HAS_PICTURE && picture && !*picture) {
            *picture = node;
        }
        Bytes text = text_of(node);
        for (size_t at = 0; at < text.size && budget && out->size - start < limit; at++) {
            budget--;
            if (text.data[at] <= ' ') {
                is_apart = true;
                continue;
            }
            if (is_apart && out->size > start) {
                append_byte(out, ' ');
            }
            append_byte(out, text.data[at]);
            is_apart = false;
        }
        node = following(node, root, !(traits & UNREAD));
    }
    return found;
}

/* Appends a table's number of rows, the most cells in a row, and the most characters and parts in a cell.
 * Returns the traits inside. Stops at a table within. */
i32 measure(Walker *w, Node *table, Buffer *out) {
    i32 found = 0;
    i32 rows = 0;
    i32 cells = 0;
    i32 characters = 0;
    i32 parts = 0;
    i32 most_cells = 0;
    i32 most_characters = 0;
    i32 most_parts = 0;
    for (Node *node = table->first_child; node && !(found & HAS_TABLE);) {
        i32 traits = traits_of(w, node);
        found |= traits;
        if (traits & HAS_ROW) {
            rows++;
            cells = 0;
        }
        if (traits & HAS_CELL) {
            cells++;
            characters = 0;
            parts = 0;
        }
        parts += (traits & APART) != 0;
        Bytes text = text_of(node);
        for (size_t at = 0; at < text.size; at++) {
            characters += text.data[at] > ' ' && starts_character(text.data[at]);
        }
        most_cells = larger(most_cells, cells);
        most_characters = larger(most_characters, characters);
        most_parts = larger(most_parts, parts);
        node = following(node, table, !(traits & UNREAD));
    }
    i32 numbers[] = {rows, most_cells, most_characters, most_parts};
    for (size_t index = 0; index < sizeof numbers / sizeof(i32); index++) {
        append_number(out, numbers[index]);
        append_byte(out, ' ');
    }
    return found;
}

void append_tag(Walker *w, Buffer *out, Node *node, u64 context) {
    Bytes name = {0};
    name.data = w->setup.tag_name(node, &name.size);
    append_number(out, context);
    append_byte(out, FIELD);
    append_clean(out, name);
}

/* Returns whether one of these attributes gave the link a label. */
static bool append_label(Walker *w, const Bytes *values, u64 present) {
    for (u64 left = present & w->setup.labels; left; left &= left - 1) {
        Bytes label = values[__builtin_ctzll(left)];
        label.size = smaller(label.size, w->setup.max_anchor);
        if (label.size) {
            append_clean(&w->links, label);
            return true;
        }
    }
    return false;
}

/* A link's text, else its picture's label, else its own. */
static void append_anchor(Walker *w, Node *node, const Rule *rule) {
    size_t start = w->links.size;
    Node *picture = NULL;
    if (!(rule->flags & SKIP)) {
        gather(w, node, &w->links, w->setup.max_anchor, &picture);
    }
    if (w->links.size > start) {
        return;
    }
    Bytes values[ATTRIBUTE_SLOTS];
    if (!picture || !append_label(w, values, read_attributes(w, picture, values))) {
        append_label(w, w->values, w->present);
    }
}

/* Leaves out an address of which another link can tell nothing new. */
void note_link(Walker *w, Node *node, const Rule *rule) {
    Bytes href = attribute(w, rule->link);
    if (!href.size) {
        return;
    }
    const u8 *fragment = memchr(href.data, '#', href.size);
    if (fragment) {
        href.size = fragment - href.data + 1;
    }
    i32 *is_settled = map_at(&w->settled_links, mix_bytes(w->setup.seed, href.data, href.size));
    if (*is_settled > 0) {
        return;
    }
    if (w->page.link_count >= w->setup.max_links) {
        w->page.too_many_links = true;
        return;
    }
    w->page.link_count++;

    append_clean(&w->links, href);
    append_byte(&w->links, 0);
    size_t start = w->links.size;
    append_anchor(w, node, rule);
    *is_settled = w->links.size > start && !(rule->flags & NOFOLLOW);
    append_byte(&w->links, 0);
    if (rule->flags & NOFOLLOW) {
        append_byte(&w->links, '1');
    }
    append_byte(&w->links, 0);
}

void collect(Walker *w, Node *node, const Rule *rule, u64 context) {
    Buffer *out = &w->collected;
    append_tag(w, out, node, context);
    append_byte(out, FIELD);
    gather(w, node, out, rule->limit, NULL);
    for (void *each = w->setup.first_attribute(node); each; each = w->setup.next_attribute(each)) {
        append_byte(out, FIELD);
        append_clean(out, name_of(w, each));
        append_byte(out, FIELD);
        append_clean(out, value_of(w, each));
    }
    append_byte(out, 0);
}
