/* The life of a walker, as Python sees it. */
#include "walker.h"

enum { MAX_KEPT = 4 << 20 }; /* bytes of a buffer that are kept for the next page */

static void empty(Buffer *buffer) {
    if (buffer->capacity > MAX_KEPT) {
        free_buffer(buffer);
    }
    buffer->size = 0;
    room(buffer, 0); /* so that `data` is never NULL */
}

static void for_each_page_buffer(Walker *w, void (*action)(Buffer *)) {
    Buffer *buffers[] = {
        &w->text,      &w->marks,    &w->kinds,         &w->blocks,   &w->places,   &w->links,
        &w->collected, &w->pictures, &w->picture_marks, &w->elements, &w->question,
    };
    for (size_t index = 0; index < sizeof buffers / sizeof(Buffer *); index++) {
        action(buffers[index]);
    }
}

/* Rule 0 and element 0 stand for what is around the root. */
static void start_page(Walker *w, u64 context, i32 kind) {
    for_each_page_buffer(w, empty);
    map_clear(&w->settled_links);
    map_clear(&w->first_blocks);
    memset(&w->page, 0, sizeof(Page));
    w->page.at_start = true;
    *rule_at(w, 0) = (Rule){.context = context, .kind = kind};
    append(&w->places, &(Place){0}, sizeof(Place));
    append(&w->elements, &(Element){.number = -1}, sizeof(Element));
}

static Bytes contents(const Buffer *buffer) {
    return (Bytes){buffer->data, buffer->size};
}

/* Returns 1, or 0 if Python gave no rule. `kind` is that of a block to which no rule gives one. */
EXPORT i64 walk(Walker *w, Node *root, u64 context, i32 kind, Results *results, size_t results_size) {
    if (results_size != sizeof(Results)) {
        return MISFIT;
    }
    start_page(w, context, kind);
    if (!walk_nodes(w, root)) {
        return w->page.has_unsound_rule ? MISFIT : 0;
    }
    end_block(w);
    place_at(w, 0)->end = block_count(w);
    element_at(w, 0)->text_after = w->page.characters;
    find_scopes(w);
    *results = (Results){
        .text = contents(&w->text),
        .marks = contents(&w->marks),
        .kinds = contents(&w->kinds),
        .blocks = contents(&w->blocks),
        .places = contents(&w->places),
        .links = contents(&w->links),
        .collected = contents(&w->collected),
        .pictures = contents(&w->pictures),
        .picture_marks = contents(&w->picture_marks),
        .notes = w->page.notes,
        .rule_count = w->rule_count,
        .too_many_links = w->page.too_many_links,
    };
    return 1;
}

EXPORT void forget_rules(Walker *w) {
    map_clear(&w->known);
    empty(&w->strings);
    empty(&w->rules);
    append(&w->rules, &(Rule){0}, sizeof(Rule));
    w->rule_count = 1;
}

static bool is_sound(const Setup *setup) {
    for (int slot = 0; slot < ATTRIBUTE_SLOTS; slot++) {
        if ((u32)setup->name_sizes[slot] > MAX_NAME || setup->first_limits[slot] < 0 || setup->second_limits[slot] < 0) {
            return false;
        }
    }
    for (int byte = 0; byte < 256; byte++) {
        if (setup->tally_of_byte[byte] >= TALLIES) {
            return false;
        }
    }
    return setup->max_anchor >= 0;
}

/* Returns NULL if the setup is not sound. */
EXPORT Walker *new_walker(const Setup *setup, size_t setup_size) {
    if (setup_size != sizeof(Setup) || !is_sound(setup)) {
        return NULL;
    }
    Walker *w = reallocate(NULL, sizeof(Walker));
    memset(w, 0, sizeof(Walker));
    w->setup = *setup;
    for (int slot = 1; slot < ATTRIBUTE_SLOTS; slot++) {
        if (setup->name_sizes[slot]) {
            u8 hash = attribute_hash(setup->names + slot * MAX_NAME, setup->name_sizes[slot]);
            w->attributes_by_hash[hash] |= (u64)1 << slot;
        }
    }
    forget_rules(w);
    return w;
}

EXPORT void free_walker(Walker *w) {
    for_each_page_buffer(w, free_buffer);
    free_buffer(&w->rules);
    free_buffer(&w->strings);
    free(w->known.entries);
    free(w->settled_links.entries);
    free(w->first_blocks.entries);
    free(w);
}
