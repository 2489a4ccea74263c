/* Walks a tree and applies each element's rule. It uses no recursion, so any depth is safe. */
#include "walker.h"

enum { MAX_CONTAINERS = 8, MAX_CLIMB = 200, MAX_ID = 200, MAX_REPEATED_IN_ALL = 1 << 20, MAX_KEPT = 4 << 20 };
enum { MAX_WEIGHT = 1 << 24 };

/* Passes the columns that cells of earlier rows reach into, and repeats their text if it is short. */
static void pass_spanned_columns(Walker *w, int to_the_end) {
    i32 last = w->column - 1;
    for (i32 at = w->column; at < MAX_COLUMNS && (to_the_end || w->spanning[at].rows); at++)
        if (w->spanning[at].rows) last = at;
    for (; w->column <= last; w->column++) {
        if (w->column) write_raw(w, (Bytes){(const u8 *)"\t", 1});
        if (!w->spanning[w->column].rows) continue;
        w->spanning[w->column].rows--;
        size_t size = w->spanning[w->column].size, start = w->spanning[w->column].start;
        if (!size || start + size > w->text_start || w->repeated > MAX_REPEATED_IN_ALL) continue;
        w->repeated += size, room(&w->text, size);
        write_raw(w, (Bytes){w->text.data + start, size});
    }
}

static void enter_cell(Walker *w, Element *cell) {
    pass_spanned_columns(w, 0);
    if (w->column) write_raw(w, (Bytes){(const u8 *)"\t", 1});
    w->at_start = 1, cell->size_at_entry = w->text.size;
}

static void leave_cell(Walker *w, const Element *cell, const Rule *rule) {
    size_t start = MIN((size_t)cell->size_at_entry, w->text.size), size = w->text.size - start;
    for (i32 part = 0; part < rule->number && (!part || w->column < MAX_COLUMNS); part++, w->column++) {
        if (part) write_raw(w, (Bytes){(const u8 *)"\t", 1});
        if (w->column >= MAX_COLUMNS) continue;
        w->spanning[w->column].rows = rule->step - 1, w->spanning[w->column].start = start;
        w->spanning[w->column].size = part || size > (size_t)w->setup.max_repeated ? 0 : size;
    }
    w->at_start = 1;
}

static void number_items(Walker *w, Element *element, const Rule *rule) {
    if (rule->flags & LIST) {
        element->list = w->current, element->number = rule->number;
        if (rule->step < 0 && rule->number < 0) /* it counts down from the number of its items */
            for (Node *child = (element->number = 0, element->node->first_child); child; child = child->next)
                element->number += child->type == ELEMENT_NODE;
    } else if (rule->flags & ITEM && RULE_OF(element->list).step) {
        element->number = MAX(0, rule->number >= 0 ? rule->number : ELEMENT(element->list).number);
        ELEMENT(element->list).number = element->number + RULE_OF(element->list).step;
    }
    if (rule->flags & (ITEM | QUOTE) && element->containers < MAX_CONTAINERS)
        element->container = w->current, element->containers++;
}

static Element *push(Walker *w, Node *node, i32 rule_index) {
    const Rule *rule = &RULE(rule_index);
    Place place = {w->current, rule_index, BLOCK_COUNT, 0};
    Element *element = (Element *)room(&w->elements, sizeof *element);
    *element = ELEMENT(w->current);
    w->current = w->places.size / sizeof place, w->elements.size += sizeof *element;
    *(Place *)room(&w->places, sizeof place) = place, w->places.size += sizeof place;
    element->node = node, element->path = mix(element->path, node->tag < TAGS ? node->tag : 0), element->depth++;
    element->sum = MAX(-MAX_WEIGHT, MIN(MAX_WEIGHT, element->sum + rule->weight));
    element->least = MIN(element->least, rule->weight), element->most = MAX(element->most, rule->weight);
    element->number = -1, element->started = 0, element->text_before = w->total;
    if (rule->kind) element->kind_from = w->current;
    if (rule->sizes[2]) element->label_from = w->current;
    return element;
}

static void enter(Walker *w, Node *node, i32 rule_index, i32 context) {
    const Rule *rule = &RULE(rule_index);
    i32 flags = rule->flags;
    if (flags & BLOCK && !w->row) end_block(w);
    Element *element = push(w, node, rule_index);
    w->notes |= rule->notes, w->block.tallies[rule->tally]++;
    if (rule->link) note_link(w, node, rule);
    if (flags & COLLECT) collect(w, node, rule, context);
    if (rule->anchor && w->present >> rule->anchor & 1 && rule->anchor_rank >= w->anchor_rank)
        if (w->values[rule->anchor].size && w->values[rule->anchor].size <= MAX_ID && (!w->has_text || rule->anchor_rank > 1))
            w->anchor = w->values[rule->anchor], w->anchor_rank = rule->anchor_rank;
    if (flags & (LIST | ITEM | QUOTE)) number_items(w, element, rule);
    if (flags & TABLE) w->table = w->current, memset(w->spanning, 0, sizeof w->spanning);
    if (flags & ROW && !w->row) w->row = w->current, w->column = 0;
    if (flags & CELL && w->row) enter_cell(w, element);
    if (rule->gap == SOFT_GAP ? node->previous && node->previous->type == ELEMENT_NODE
        : rule->gap == LINE ? !w->at_start && w->text.data[w->text.size - 1] != '\n' : rule->gap)
        add_gap(w, rule->gap);
    if (rule->span || (rule->sizes[0] && !(flags & SAYS))) open_span(w, rule);
    if (flags & SAYS) write_text(w, rule_string(w, rule, 0), flags);
}

static void leave(Walker *w) {
    const Rule *rule = &RULE_OF(w->current);
    Element *element = &ELEMENT(w->current);
    close_span(w);
    if (rule->gap == LINE && !w->at_start) {
        int is_empty = w->total == element->text_before;
        if (is_empty && w->gap == LINE) write_raw(w, (Bytes){(const u8 *)"\n", 1});
        if (is_empty || w->text.data[w->text.size - 1] != '\n') add_gap(w, LINE);
    } else if (rule->gap == SPACE || rule->gap == SEPARATOR) add_gap(w, SPACE);
    if (rule->flags & CELL && w->row) leave_cell(w, element, rule);
    if (w->row == w->current) pass_spanned_columns(w, 1), w->block.owner = w->row, end_block(w), w->row = 0;
    else if (rule->flags & BLOCK && !w->row) end_block(w);
    element->text_after = w->total;
    PLACE(w->current).end = BLOCK_COUNT + w->has_text;
    if (w->lowest == w->current) w->lowest = PLACE(w->current).parent;
    w->current = PLACE(w->current).parent;
}

/* A block's scopes are the elements around it: first one that holds another block, then each with twice the text. */
static void find_scopes(Walker *w) {
    for (Block *block = (Block *)w->blocks.data, *end = block + BLOCK_COUNT; block < end; block++) {
        i32 index = block->owner, climb = MAX_CLIMB;
        int64_t size = 0;
        for (int scope = 0; scope < SCOPES; scope++) {
            while (index && (PLACE(index).end - PLACE(index).first < 2 || ELEMENT(index).text_after - ELEMENT(index).text_before < 2 * size))
                index = climb-- > 0 ? PLACE(index).parent : 0;
            size = ELEMENT(index).text_after - ELEMENT(index).text_before;
            block->scopes[scope][0] = PLACE(index).first, block->scopes[scope][1] = MIN(PLACE(index).end, BLOCK_COUNT);
        }
    }
    for (size_t at = 0; at < w->pictures.size; at += sizeof(Picture)) {
        Picture *picture = (Picture *)(w->pictures.data + at);
        i32 index = picture->element, climb = MAX_CLIMB;
        while (index && PLACE(index).end <= PLACE(index).first) index = climb-- > 0 ? PLACE(index).parent : 0;
        picture->first = PLACE(index).first, picture->end = MIN(PLACE(index).end, BLOCK_COUNT);
    }
}

static void empty(Buffer *buffer) {
    if (buffer->capacity > MAX_KEPT) free(buffer->data), *buffer = (Buffer){0};
    buffer->size = 0, room(buffer, 1);
}

static void start(Walker *w, i32 context, i32 kind) {
    for (Buffer *buffer = &w->text; buffer <= &w->picture_marks; buffer++) empty(buffer);
    empty(&w->elements), empty(&w->scratch), map_clear(&w->settled), map_clear(&w->groups);
    memset(&w->current, 0, sizeof *w - offsetof(Walker, current));
    w->notes = w->too_many_links = 0, w->at_start = 1;
    /* Rule 0 and element 0 stand for what is around the root. */
    if (!w->rule_count) append(&w->rules, &(Rule){0}, sizeof(Rule)), room(&w->strings, 1), w->rule_count++;
    RULE(0).context = context, RULE(0).kind = kind;
    append(&w->places, &(Place){0}, sizeof(Place)), append(&w->elements, &(Element){.number = -1}, sizeof(Element));
}

/* Returns 0 if Python gave no rule. `kind` is that of a block to which no rule gives one. */
EXPORT int walk(Walker *w, Node *root, i32 context, i32 kind) {
    start(w, context, kind);
    for (Node *node = root;;) {
        if (node->type == TEXT_NODE) {
            i32 flags = RULE_OF(w->current).flags;
            if (flags & TEXT) write_text(w, ((TextNode *)node)->text, flags);
        } else if (node->type == ELEMENT_NODE) {
            i32 around = RULE_OF(w->current).context, rule = find_rule(w, node, around);
            if (rule < 0) return 0;
            enter(w, node, rule, around);
            if (node->first_child && !(RULE(rule).flags & SKIP)) { node = node->first_child; continue; }
            leave(w);
        }
        while (node != root && !node->next) node = node->parent, leave(w);
        if (node == root) break;
        node = node->next;
    }
    end_block(w);
    PLACE(0).end = BLOCK_COUNT, ELEMENT(0).text_after = w->total;
    find_scopes(w);
    return 1;
}

EXPORT void forget_rules(Walker *w) { map_clear(&w->known), empty(&w->rules), empty(&w->strings), w->rule_count = 0; }

EXPORT Walker *new_walker(const Setup *setup) {
    Walker *w = realloc(NULL, sizeof *w);
    if (!w) __builtin_trap();
    memset(w, 0, sizeof *w), w->setup = *setup;
    for (int index = 1; index < ATTRIBUTES; index++)
        w->attributes_by_letter[(u8)(setup->attributes[index].name[0] + 16 * setup->attributes[index].size)] |= 1u << index;
    return w;
}

EXPORT void free_walker(Walker *w) {
    for (Buffer *buffer = &w->text; buffer <= &w->picture_marks; buffer++) free(buffer->data);
    free(w->rules.data), free(w->strings.data), free(w->elements.data), free(w->scratch.data);
    free(w->known.entries), free(w->settled.entries), free(w->groups.entries), free(w);
}
