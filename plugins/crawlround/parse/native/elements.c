/* Describes elements to Python: to get their rules, and as links and collected elements. */
#include "walker.h"

enum { MAX_VISITS = 400 }; /* nested elements are each looked into */

static uint32_t traits_of(Walker *w, Node *node) { return w->setup.traits[node->tag < TAGS ? node->tag : 0]; }

/* The next node in document order that lies within `root`. */
static Node *following(Node *node, Node *root, int descend) {
    if (descend && node->first_child) return node->first_child;
    while (node != root && !node->next) node = node->parent;
    return node == root ? NULL : node->next;
}

static Bytes value_of(Walker *w, void *attribute) {
    Bytes value = {0};
    value.data = w->setup.attribute_value(attribute, &value.size);
    return value.data ? value : (Bytes){(const u8 *)"", 0};
}

static uint32_t read_attributes(Walker *w, Node *node, Bytes *values) {
    uint32_t present = 0;
    for (void *each = w->setup.first_attribute(node); each; each = w->setup.next_attribute(each)) {
        size_t size = 0;
        const u8 *name = w->setup.attribute_name(each, &size);
        for (uint32_t left = size ? w->attributes_by_letter[(u8)(name[0] + 16 * size)] : 0; left; left &= left - 1) {
            int index = __builtin_ctz(left);
            if ((size_t)w->setup.attributes[index].size == size && !memcmp(w->setup.attributes[index].name, name, size))
                present |= 1u << index, values[index] = value_of(w, each);
        }
    }
    return present;
}

/* Appends up to `limit` bytes of an element's text, on one line, and returns the traits of the elements passed. */
static uint32_t gather(Walker *w, Node *root, Buffer *out, size_t limit, Node **picture) {
    uint32_t found = 0;
    size_t start = out->size, budget = 8 * limit + 4096;
    int is_apart = 0, visits = MAX_VISITS;
    for (Node *node = root->first_child; node && visits-- && out->size - start < limit;) {
        uint32_t traits = node->type == ELEMENT_NODE ? traits_of(w, node) : 0;
        found |= traits, is_apart |= traits & APART;
        if (traits & IS_PICTURE && picture && !*picture) *picture = node;
        Bytes text = node->type == TEXT_NODE ? ((TextNode *)node)->text : (Bytes){0};
        for (size_t at = 0; at < text.size && budget && out->size - start < limit; at++, budget--) {
            if (text.data[at] <= ' ') is_apart = 1;
            else {
                if (is_apart && out->size > start) append_byte(out, ' ');
                append_byte(out, text.data[at]), is_apart = 0;
            }
        }
        node = following(node, root, !(traits & UNREAD));
    }
    return found;
}

/* Appends a table's widest row and longest cell, and returns the traits inside. Stops at a table within. */
static uint32_t measure(Walker *w, Node *table, Buffer *out) {
    uint32_t found = 0;
    i32 cells = 0, widest = 0, size = 0, longest = 0, parts = 0, most_parts = 0;
    for (Node *node = table->first_child; node && !(found & IS_TABLE);) {
        uint32_t traits = node->type == ELEMENT_NODE ? traits_of(w, node) : 0;
        found |= traits;
        if (traits & IS_ROW) cells = 0;
        if (traits & IS_CELL) cells++, size = parts = 0;
        parts += !!(traits & APART);
        Bytes text = node->type == TEXT_NODE ? ((TextNode *)node)->text : (Bytes){0};
        for (size_t at = 0; at < text.size; at++) size += text.data[at] > ' ' && (text.data[at] & 0xC0) != 0x80;
        widest = MAX(widest, cells), longest = MAX(longest, size), most_parts = MAX(most_parts, parts);
        node = following(node, table, !(traits & UNREAD));
    }
    append_number(out, widest), append_byte(out, ' '), append_number(out, longest);
    append_byte(out, ' '), append_number(out, most_parts);
    return found;
}

static Bytes limited(Walker *w, int index, uint32_t asked) {
    size_t limit = asked >> index & 1 ? w->setup.attributes[index].second_limit : w->setup.attributes[index].first_limit;
    return (Bytes){w->values[index].data, MIN(w->values[index].size, limit)};
}

static void append_tag(Walker *w, Buffer *out, Node *node, i32 context) {
    Bytes name = {0};
    name.data = w->setup.tag_name(node, &name.size);
    append_number(out, (uint32_t)context), append_byte(out, FIELD), append_clean(out, name);
}

/* The rule for an element, as told by its tag, context and some attributes, and by what `scratch` says of its inside. */
static i32 look_up(Walker *w, Node *node, i32 context, uint32_t watched, uint32_t asked) {
    u64 key = mix(w->setup.seed, (u64)context << 32 | (watched = (watched | asked) & w->present));
    Bytes name = {0};
    if (node->tag >= TAGS) name.data = w->setup.tag_name(node, &name.size);
    key = node->tag < TAGS ? mix(key, node->tag) : mix_bytes(key, name.data, name.size);
    for (uint32_t left = watched; left; left &= left - 1) {
        Bytes value = limited(w, __builtin_ctz(left), asked);
        key = mix_bytes(key, value.data, value.size);
    }
    if (w->scratch.size) key = mix_bytes(key, w->scratch.data, w->scratch.size);
    i32 *known = map_at(&w->known, key);
    if (*known >= 0) return *known;

    append_byte(&w->scratch, RECORD), append_tag(w, &w->scratch, node, context);
    for (uint32_t left = watched; left; left &= left - 1) {
        int index = __builtin_ctz(left);
        append_byte(&w->scratch, FIELD), append(&w->scratch, w->setup.attributes[index].name, w->setup.attributes[index].size);
        append_byte(&w->scratch, FIELD), append_clean(&w->scratch, limited(w, index, asked));
    }
    Answer answer;
    answer.rule.strings = -1; /* stays so if Python is interrupted */
    w->setup.ask(w->scratch.data, w->scratch.size, &answer);
    if (answer.rule.strings < 0) return -1;
    answer.rule.strings = w->strings.size;
    append(&w->strings, answer.strings, answer.rule.sizes[0] + answer.rule.sizes[1] + answer.rule.sizes[2]);
    append(&w->rules, &answer.rule, sizeof(Rule));
    return *known = w->rule_count++;
}

i32 find_rule(Walker *w, Node *node, i32 context) {
    uint32_t watched = w->setup.watched[node->tag < TAGS ? node->tag : 0];
    w->present = read_attributes(w, node, w->values);
    w->scratch.size = 0;
    i32 index = look_up(w, node, context, watched, 0);
    if (index < 0 || !(RULE(index).flags & (ASK | MEASURE))) return index;

    Rule rule = RULE(index);
    w->scratch.size = 0;
    uint32_t traits = rule.flags & MEASURE ? measure(w, node, &w->scratch) : gather(w, node, &w->scratch, rule.limit + 1, NULL);
    if (rule.flags & ASK && w->scratch.size > (size_t)rule.limit) w->scratch.size = 0, append_byte(&w->scratch, PART);
    append_byte(&w->scratch, FIELD), append_number(&w->scratch, traits);
    append_byte(&w->scratch, FIELD), append_number(&w->scratch, class_before(w));
    return look_up(w, node, context, watched, rule.asked);
}

static int append_label(Walker *w, const Bytes *values, uint32_t present) {
    for (uint32_t left = present & w->setup.labels; left; left &= left - 1) {
        Bytes label = values[__builtin_ctz(left)];
        label.size = MIN(label.size, (size_t)w->setup.max_anchor);
        if (label.size) return append_clean(&w->links, label), 1;
    }
    return 0;
}

/* Leaves out an address of which another link can tell nothing new. */
void note_link(Walker *w, Node *node, const Rule *rule) {
    if (!(w->present >> rule->link & 1) || !w->values[rule->link].size) return;
    Bytes href = w->values[rule->link];
    const u8 *fragment = memchr(href.data, '#', href.size);
    if (fragment) href.size = fragment - href.data + 1;
    i32 *settled = map_at(&w->settled, mix_bytes(w->setup.seed, href.data, href.size));
    if (*settled > 0) return;
    if (w->link_count++ >= w->setup.max_links) { w->too_many_links = 1; return; }

    append_clean(&w->links, href), append_byte(&w->links, 0);
    size_t start = w->links.size;
    Node *picture = NULL;
    Bytes values[ATTRIBUTES];
    if (!(rule->flags & SKIP)) gather(w, node, &w->links, w->setup.max_anchor, &picture);
    if (w->links.size == start && !(picture && append_label(w, values, read_attributes(w, picture, values))))
        append_label(w, w->values, w->present);
    *settled = w->links.size > start && !(rule->flags & NOFOLLOW);
    append_byte(&w->links, 0);
    if (rule->flags & NOFOLLOW) append_byte(&w->links, '1');
    append_byte(&w->links, 0);
}

void collect(Walker *w, Node *node, const Rule *rule, i32 context) {
    Buffer *out = &w->collected;
    append_tag(w, out, node, context), append_byte(out, FIELD), gather(w, node, out, rule->limit, NULL);
    for (void *each = w->setup.first_attribute(node); each; each = w->setup.next_attribute(each)) {
        Bytes name = {0};
        name.data = w->setup.attribute_name(each, &name.size);
        append_byte(out, FIELD), append_clean(out, name), append_byte(out, FIELD), append_clean(out, value_of(w, each));
    }
    append_byte(out, 0);
}
