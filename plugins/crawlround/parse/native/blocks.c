/* Ends blocks: writes their marks, in the format of text/marks.py, and their numbers. */
#include "walker.h"

enum { MAX_MARKS = 16 << 20 }; /* bytes; a link around many blocks repeats its address in each */
enum { MAX_CLIMB = 200 };      /* elements that are passed in search of a block's scopes */

static void start_field(Walker *w, u8 letter) {
    append_byte(&w->marks, FIELD);
    append_byte(&w->marks, letter);
}

void open_span(Walker *w, const Rule *rule) {
    Page *page = &w->page;
    if (page->span_count == MAX_OPEN_SPANS) {
        return;
    }
    page->spans[page->span_count] = (OpenSpan){
        .element = page->current,
        .start = -1,
        .value = attribute(w, rule->value),
        .second_value = attribute(w, rule->second_value),
    };
    page->span_count++;
}

static void end_span(Walker *w, OpenSpan *span) {
    const Rule *rule = rule_of(w, span->element);
    if (span->start >= 0) {
        write_raw(w, text_after(w, rule));
    } else if (rule->second_value) {
        span->start = w->page.block.characters;
        w->page.picture_element = span->element;
    }
    bool fits = span->value.size + span->second_value.size <= (size_t)w->setup.max_value && w->marks.size < MAX_MARKS;
    if (span->start >= 0 && rule->span && fits) {
        start_field(w, rule->span);
        append_number(&w->marks, span->start);
        append_byte(&w->marks, ',');
        append_number(&w->marks, w->page.block.characters);
        append_byte(&w->marks, ',');
        append_clean(&w->marks, span->value);
        if (rule->second_value) {
            append_byte(&w->marks, ALT);
            append_clean(&w->marks, span->second_value);
        }
    }
    span->start = -1;
}

/* Ends the current element's span, if it has one. */
void close_span(Walker *w) {
    Page *page = &w->page;
    if (page->span_count && page->spans[page->span_count - 1].element == page->current) {
        page->span_count--;
        end_span(w, &page->spans[page->span_count]);
    }
}

/* The outermost first. walk.c bounds their number. */
static void write_containers(Walker *w, i32 index, bool is_text) {
    if (!index) {
        return;
    }
    i32 outer = element_at(w, place_at(w, index)->parent)->container;
    write_containers(w, outer, is_text);
    if (outer) {
        append_byte(&w->marks, ' ');
    } else {
        start_field(w, '^');
    }
    Element *container = element_at(w, index);
    if (container->number >= 0) {
        append_number(&w->marks, container->number);
    } else {
        append_byte(&w->marks, rule_of(w, index)->flags & QUOTE ? '>' : '-');
    }
    if (!container->has_block) {
        append_byte(&w->marks, '*');
    }
    container->has_block |= is_text;
}

static void write_surroundings(Walker *w, i32 index, bool is_text) {
    const Element *element = element_at(w, index);
    Bytes label = label_of(w, rule_of(w, element->label_from));
    if (label.size) {
        append_byte(&w->marks, FIELD);
        append(&w->marks, label.data, label.size);
    }
    if (element->definitions) {
        start_field(w, 'D');
        append_number(&w->marks, element->definitions);
    }
    write_containers(w, element->container, is_text);
}

static void add_picture(Walker *w) {
    Page *page = &w->page;
    write_surroundings(w, page->picture_element, false);
    append(&w->picture_marks, w->marks.data + page->marks_start, w->marks.size - page->marks_start);
    append_byte(&w->picture_marks, 0);
    Picture picture = {
        .context = rule_of(w, page->picture_element)->context,
        .next_block = block_count(w),
        .element = page->picture_element,
    };
    append(&w->pictures, &picture, sizeof picture);
}

/* The index of the first block with this key, which may be the one being written. */
static i32 first_block_with(Walker *w, u64 key) {
    i32 *first = map_at(&w->first_blocks, key);
    if (*first < 0) {
        *first = block_count(w);
    }
    return *first;
}

static void describe_text(Walker *w, Block *block, const u8 *text, size_t size) {
    i32 counts[2][TALLIES] = {{0}}; /* two, so that one count need not wait for the one before */
    for (size_t at = 0; at < size; at++) {
        counts[at & 1][w->setup.tally_of_byte[text[at]]]++;
    }
    for (int tally = 0; tally < TALLIES; tally++) {
        block->tallies[tally] += counts[0][tally] + counts[1][tally];
    }
    block->last_character = text[size - 1];
    if (size > 1 && text[size - 1] >= 128) {
        block->last_character |= text[size - 2] << 8;
    }
    block->twin = first_block_with(w, mix_bytes(w->setup.seed, text, size));
}

static void describe_owner(Walker *w, Block *block) {
    const Element *owner = element_at(w, block->owner);
    i32 third_above = block->owner;
    for (int level = 0; level < 3; level++) {
        third_above = place_at(w, third_above)->parent;
    }
    block->context = rule_of(w, block->owner)->context;
    block->depth = owner->depth;
    block->sum = owner->sum;
    block->least = owner->least;
    block->most = owner->most;
    block->near = owner->sum - element_at(w, third_above)->sum;
    block->alike = first_block_with(w, owner->path);
}

static void add_block(Walker *w) {
    Page *page = &w->page;
    Block *block = &page->block;
    i32 kind_from = element_at(w, page->first_element)->kind_from;
    const Rule *rule = rule_of(w, kind_from);
    Element *whole = element_at(w, rule->flags & ROW ? page->table : kind_from);
    block->kind = whole->has_block && rule->later_kind ? rule->later_kind : rule->kind;
    block->count = 1;
    write_surroundings(w, page->first_element, true);
    whole->has_block = true;
    if (page->anchor.size) {
        start_field(w, '#');
        append_clean(&w->marks, page->anchor);
    }
    page->anchor.size = 0;
    page->anchor_rank = 0;

    describe_text(w, block, w->text.data + page->text_start, w->text.size - page->text_start);
    describe_owner(w, block);
    append(&w->blocks, block, sizeof(Block));
    append_byte(&w->kinds, block->kind);
    *block = (Block){0};
    append_byte(&w->text, 0);
    append_byte(&w->marks, 0);
    page->text_start = w->text.size;
    page->marks_start = w->marks.size;
}

void end_block(Walker *w) {
    Page *page = &w->page;
    if (page->has_text) {
        for (int index = page->span_count - 1; index >= 0; index--) {
            end_span(w, &page->spans[index]);
        }
        size_t end = visible_end(w);
        if (end > page->text_start) {
            if (!page->row) { /* a row keeps its empty cells */
                w->text.size = end;
            }
            add_block(w);
        }
    } else if (page->picture_element && !page->row) {
        add_picture(w);
    }
    w->text.size = page->text_start;
    w->marks.size = page->marks_start;
    page->block.characters = 0;
    page->block.linked = 0;
    page->block.stressed = 0;
    page->has_text = false;
    page->at_start = true;
    page->gap = NO_GAP;
    page->breaks = 0;
    page->picture_element = 0;
}

static i64 characters_in(Walker *w, i32 index) {
    return element_at(w, index)->text_after - element_at(w, index)->text_before;
}

/* The element itself, or the nearest one around it, that has at least so many blocks and characters. */
static i32 climb_to(Walker *w, i32 index, i32 blocks, i64 characters, i32 *steps_left) {
    while (index) {
        const Place *place = place_at(w, index);
        if (place->end - place->first >= blocks && characters_in(w, index) >= characters) {
            break;
        }
        index = *steps_left > 0 ? place->parent : 0;
        (*steps_left)--;
    }
    return index;
}

/* A block's scopes are the elements around it: first one that holds another block, then each with twice the text. */
void find_scopes(Walker *w) {
    i32 count = block_count(w);
    for (i32 number = 0; number < count; number++) {
        Block *block = (Block *)w->blocks.data + number;
        i32 index = block->owner;
        i32 steps_left = MAX_CLIMB;
        for (int scope = 0; scope < SCOPES; scope++) {
            index = climb_to(w, index, 2, scope ? 2 * characters_in(w, index) : 0, &steps_left);
            block->scopes[2 * scope] = place_at(w, index)->first;
            block->scopes[2 * scope + 1] = smaller(place_at(w, index)->end, count);
        }
    }
    for (size_t at = 0; at < w->pictures.size; at += sizeof(Picture)) {
        Picture *picture = (Picture *)(w->pictures.data + at);
        i32 steps_left = MAX_CLIMB;
        const Place *around = place_at(w, climb_to(w, picture->element, 1, 0, &steps_left));
        picture->first = around->first;
        picture->end = smaller(around->end, count);
    }
}
