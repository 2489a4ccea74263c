/* Writes the text of blocks, and their marks in the format of text/marks.py. */
#include "walker.h"

enum { MAX_MARKS = 16 << 20 }; /* bytes; a link around many blocks repeats its address in each */

Bytes rule_string(Walker *w, const Rule *rule, int which) {
    i32 start = rule->strings + (which > 0 ? rule->sizes[0] : 0) + (which > 1 ? rule->sizes[1] : 0);
    return (Bytes){w->strings.data + start, rule->sizes[which]};
}

static int class_of(u8 byte) {
    if (byte >= '0' && byte <= '9') return DIGIT;
    if (byte >= 'a' && byte <= 'z') return LOWER;
    return byte >= 'A' && byte <= 'Z' ? UPPER : OTHER;
}

static u8 last_byte(Walker *w) { return w->text.data[w->text.size - 1]; }

int class_before(Walker *w) {
    return w->at_start ? NOTHING : w->gap >= SPACE || w->breaks ? BLANK : class_of(last_byte(w));
}

/* The length of the white space, control or invisible character at `text`, else 0. */
static inline int blank_at(const u8 *text, const u8 *end, int *is_space) {
    if (*text > ' ' && *text < 0xC2) return 0;
    *is_space = 1;
    if (*text <= ' ') return 1;
    if (*text == 0xC2 && end - text > 1) {
        *is_space = text[1] != 0xAD;
        return text[1] == 0xA0 || text[1] == 0x85 || text[1] == 0xAD ? 2 : 0;
    }
    if (end - text < 3) return 0;
    i32 code = text[0] << 16 | text[1] << 8 | text[2];
    if (code == 0xE2808B || code == 0xEFBBBF) return *is_space = 0, 3;
    int is_wide = code == 0xE280A8 || code == 0xE280A9 || code == 0xE280AF || code == 0xE2819F || code == 0xE38080;
    return is_wide || code == 0xE19A80 || (code >= 0xE28080 && code <= 0xE2808A) ? 3 : 0;
}

void write_raw(Walker *w, Bytes text) {
    append(&w->text, text.data, text.size);
    for (size_t at = 0; at < text.size; at++) w->block.characters += (text.data[at] & 0xC0) != 0x80;
}

static void write_byte(Walker *w, u8 byte) { append_byte(&w->text, byte), w->block.characters++; }

void add_gap(Walker *w, i32 gap) {
    if (gap != BREAK) w->gap = MAX(w->gap, gap);
    else if (RULE_OF(w->current).flags & VERBATIM) write_text(w, (Bytes){(const u8 *)"\n", 1}, VERBATIM);
    else if (w->has_text && ++w->breaks == 2) end_block(w);
}

static void write_gap(Walker *w, u8 next) {
    u8 last = last_byte(w);
    int before = class_of(last), after = class_of(next);
    if (w->breaks || (w->gap == LINE && next != '\n')) write_byte(w, '\n');
    else if (w->gap == SEPARATOR && !memchr(".,;:!?", last, 6)) write_byte(w, ';'), write_byte(w, ' ');
    else if (w->gap == SPACE || w->gap == SEPARATOR) write_byte(w, ' ');
    else if (w->gap == SOFT_GAP && before != OTHER && (after == DIGIT || after == UPPER || next == '$') && before != after)
        write_byte(w, ' ');
}

/* Gaps and the starts of spans wait for text, so that none is left at either end of a block. */
static void start_text(Walker *w, u8 next) {
    if (!w->at_start) write_gap(w, next);
    w->gap = w->breaks = w->at_start = 0;
    if (!w->has_text) w->has_text = 1, w->first_element = w->lowest = w->current;
    w->block.owner = w->lowest;
    for (OpenSpan *span = w->open; span < w->open + w->open_count; span++) {
        if (span->start >= 0) continue;
        span->start = w->block.characters;
        if (!(RULE_OF(span->element).flags & SAYS)) write_raw(w, rule_string(w, &RULE_OF(span->element), 0));
    }
}

static void write_verbatim(Walker *w, const u8 *at, const u8 *end) {
    while (w->at_start && at < end && *at == '\n') at++;
    if (at == end) return;
    start_text(w, *at);
    u8 *out = room(&w->text, end - at);
    for (; at < end; at++) {
        if (*at == 0xC2 && end - at > 1 && at[1] == 0xA0) *out++ = ' ', at++, w->block.characters++;
        else if (*at >= ' ' || *at == '\n' || *at == '\t') *out++ = *at, w->block.characters += (*at & 0xC0) != 0x80;
    }
    w->text.size = out - w->text.data;
    if (w->text.size == w->text_start) w->at_start = 1;
}

static void write_collapsed(Walker *w, const u8 *at, const u8 *end) {
    int size, is_space, is_apart = 0;
    for (; at < end && (size = blank_at(at, end, &is_space)); at += size)
        if (is_space) w->gap = MAX(w->gap, SPACE);
    if (at == end) return;
    start_text(w, *at);
    u8 *out = room(&w->text, end - at);
    i32 characters = 0;
    while (at < end) {
        if ((size = blank_at(at, end, &is_space))) is_apart |= is_space, at += size;
        else {
            *out = ' ', out += is_apart, characters += is_apart, is_apart = 0;
            do characters += (*at & 0xC0) != 0x80, *out++ = *at++;
            while (at < end && *at > ' ' && *at < 0xC2);
        }
    }
    w->text.size = out - w->text.data, w->block.characters += characters, w->gap = is_apart ? SPACE : NO_GAP;
}

void write_text(Walker *w, Bytes text, i32 flags) {
    if (!text.size) return;
    i32 before = w->block.characters;
    (flags & VERBATIM ? write_verbatim : write_collapsed)(w, text.data, text.data + text.size);
    i32 written = w->block.characters - before;
    w->total += written;
    if (flags & LINKED) w->block.linked += written;
    if (flags & STRESSED) w->block.stressed += written;
}

static void start_field(Walker *w, u8 letter) { append_byte(&w->marks, FIELD), append_byte(&w->marks, letter); }

void open_span(Walker *w, const Rule *rule) {
    if (w->open_count == MAX_OPEN) return;
    OpenSpan *span = &w->open[w->open_count++];
    *span = (OpenSpan){.element = w->current, .start = -1};
    if (rule->value && w->present >> rule->value & 1) span->values[0] = w->values[rule->value];
    if (rule->second_value && w->present >> rule->second_value & 1) span->values[1] = w->values[rule->second_value];
}

static void end_span(Walker *w, OpenSpan *span) {
    const Rule *rule = &RULE_OF(span->element);
    if (span->start >= 0) write_raw(w, rule_string(w, rule, 1));
    else if (rule->second_value) span->start = w->block.characters, w->picture_element = span->element;
    size_t size = span->values[0].size + span->values[1].size;
    if (span->start >= 0 && rule->span && size <= (size_t)w->setup.max_value && w->marks.size < MAX_MARKS) {
        start_field(w, rule->span), append_number(&w->marks, span->start), append_byte(&w->marks, ',');
        append_number(&w->marks, w->block.characters), append_byte(&w->marks, ','), append_clean(&w->marks, span->values[0]);
        if (rule->second_value) append_byte(&w->marks, PART), append_clean(&w->marks, span->values[1]);
    }
    span->start = -1;
}

void close_span(Walker *w) {
    if (w->open_count && w->open[w->open_count - 1].element == w->current) end_span(w, &w->open[--w->open_count]);
}

static void write_containers(Walker *w, i32 index, int starts_them) {
    if (!index) return;
    i32 outer = ELEMENT(PLACE(index).parent).container;
    write_containers(w, outer, starts_them);
    if (outer) append_byte(&w->marks, ' ');
    else start_field(w, '^');
    if (ELEMENT(index).number >= 0) append_number(&w->marks, ELEMENT(index).number);
    else append_byte(&w->marks, RULE_OF(index).flags & QUOTE ? '>' : '-');
    if (!ELEMENT(index).started) append_byte(&w->marks, '*');
    ELEMENT(index).started |= starts_them;
}

static void write_surroundings(Walker *w, i32 index, int is_text) {
    i32 label_from = ELEMENT(index).label_from;
    Bytes label = rule_string(w, &RULE_OF(label_from), 2);
    if (label.size) append_byte(&w->marks, FIELD), append(&w->marks, label.data, label.size);
    write_containers(w, ELEMENT(index).container, is_text);
}

static void add_picture(Walker *w) {
    write_surroundings(w, w->picture_element, 0);
    append(&w->picture_marks, w->marks.data + w->marks_start, w->marks.size - w->marks_start);
    append_byte(&w->picture_marks, 0);
    Picture picture = {BLOCK_COUNT, w->picture_element, .context = RULE_OF(w->picture_element).context};
    append(&w->pictures, &picture, sizeof picture);
}

static void add_block(Walker *w, const u8 *text, size_t size) {
    Block *block = &w->block;
    i32 from = ELEMENT(w->first_element).kind_from, owner = block->owner;
    const Rule *rule = &RULE_OF(from);
    i32 *started = &ELEMENT(rule->flags & ROW ? w->table : from).started;
    block->kind = *started && rule->later_kind ? rule->later_kind : rule->kind;
    write_surroundings(w, w->first_element, 1);
    *started = 1;
    if (w->anchor.size) start_field(w, '#'), append_clean(&w->marks, w->anchor);
    w->anchor_rank = w->anchor.size = 0;

    i32 counts[2][TALLIES] = {{0}}; /* two, so that one count need not wait for the one before */
    for (size_t at = 0; at < size; at++) counts[at & 1][w->setup.tally_of_byte[text[at]]]++;
    for (int tally = 0; tally < TALLIES; tally++) block->tallies[tally] += counts[0][tally] + counts[1][tally];
    block->last_character = text[size - 1] | (size > 1 && text[size - 1] >= 128 ? text[size - 2] << 8 : 0);
    block->count = 1, block->context = RULE_OF(owner).context, block->depth = ELEMENT(owner).depth;
    block->sum = ELEMENT(owner).sum, block->least = ELEMENT(owner).least, block->most = ELEMENT(owner).most;
    block->near = block->sum - ELEMENT(PLACE(PLACE(PLACE(owner).parent).parent).parent).sum;
    i32 *alike = map_at(&w->groups, ELEMENT(owner).path);
    block->alike = *alike < 0 ? *alike = BLOCK_COUNT : *alike;
    i32 *twin = map_at(&w->groups, mix_bytes(w->setup.seed, text, size));
    block->twin = *twin < 0 ? *twin = BLOCK_COUNT : *twin;
    append(&w->blocks, block, sizeof *block), append_byte(&w->kinds, block->kind);
    *block = (Block){0};
    append_byte(&w->text, 0), append_byte(&w->marks, 0);
    w->text_start = w->text.size, w->marks_start = w->marks.size;
}

/* Where the text ends, less white space, which only code and the empty cells of a row can have there. */
static size_t visible_end(Walker *w) {
    int is_space;
    const u8 *start = w->text.data + w->text_start, *end = w->text.data + w->text.size;
    while (end > start) {
        const u8 *last = end - 1;
        while (last > start && (*last & 0xC0) == 0x80) last--;
        if (!blank_at(last, end, &is_space)) break;
        end = last;
    }
    return end - w->text.data;
}

void end_block(Walker *w) {
    if (w->has_text) {
        for (int index = w->open_count; index--;) end_span(w, &w->open[index]);
        size_t end = visible_end(w);
        if (end > w->text_start) {
            if (!w->row) w->text.size = end;
            add_block(w, w->text.data + w->text_start, w->text.size - w->text_start);
        }
    } else if (w->picture_element && !w->row) add_picture(w);
    w->text.size = w->text_start, w->marks.size = w->marks_start;
    w->block.characters = w->block.linked = w->block.stressed = 0;
    w->has_text = w->gap = w->breaks = w->picture_element = 0, w->at_start = 1;
}
