/* Writes the text of a block, with the white space that a browser would show. */
#include "walker.h"

/* White space, a control character or an invisible one. Any other character has the size 0. */
typedef struct {
    int size;
    bool is_space;
} Blank;

static inline Blank blank_at(const u8 *text, const u8 *end) {
    if (*text > ' ' && *text < 0xC2) {
        return (Blank){0};
    }
    if (*text <= ' ') {
        return (Blank){1, true};
    }
    if (*text == 0xC2 && end - text > 1) {
        bool is_space = text[1] == 0xA0 || text[1] == 0x85;
        bool is_soft_hyphen = text[1] == 0xAD;
        return (Blank){is_space || is_soft_hyphen ? 2 : 0, is_space};
    }
    if (end - text < 3) {
        return (Blank){0};
    }
    i32 bytes = text[0] << 16 | text[1] << 8 | text[2];
    switch (bytes) {
    case 0xE2808B: /* zero-width space */
    case 0xEFBBBF: /* byte order mark */
        return (Blank){3, false};
    case 0xE19A80:              /* Ogham space */
    case 0xE28080 ... 0xE2808A: /* typographic spaces */
    case 0xE280A8:              /* line separator */
    case 0xE280A9:              /* paragraph separator */
    case 0xE280AF:              /* narrow no-break space */
    case 0xE2819F:              /* mathematical space */
    case 0xE38080:              /* ideographic space */
        return (Blank){3, true};
    default:
        return (Blank){0};
    }
}

/* Where the block's text ends, less white space. */
size_t visible_end(Walker *w) {
    const u8 *start = w->text.data + w->page.text_start;
    const u8 *end = w->text.data + w->text.size;
    while (end > start) {
        const u8 *last = end - 1;
        while (last > start && !starts_character(*last)) {
            last--;
        }
        if (!blank_at(last, end).size) {
            break;
        }
        end = last;
    }
    return end - w->text.data;
}

static int class_of(u8 byte) {
    if (byte >= '0' && byte <= '9') {
        return DIGIT;
    }
    if (byte >= 'a' && byte <= 'z') {
        return LOWER;
    }
    return byte >= 'A' && byte <= 'Z' ? UPPER : OTHER;
}

int class_before(Walker *w) {
    if (w->page.at_start) {
        return NOTHING;
    }
    return w->page.gap >= SPACE || w->page.breaks ? BLANK : class_of(last_byte(w));
}

void write_raw(Walker *w, Bytes text) {
    append(&w->text, text.data, text.size);
    for (size_t at = 0; at < text.size; at++) {
        w->page.block.characters += starts_character(text.data[at]);
    }
}

void write_byte(Walker *w, u8 byte) {
    append_byte(&w->text, byte);
    w->page.block.characters++;
}

void add_gap(Walker *w, i32 gap) {
    Page *page = &w->page;
    if (gap != BREAK) {
        page->gap = larger(page->gap, gap);
    } else if (rule_of(w, page->current)->flags & VERBATIM) {
        write_text(w, (Bytes){(const u8 *)"\n", 1}, VERBATIM);
    } else if (page->has_text) {
        page->breaks++;
        if (page->breaks == 2) {
            end_block(w);
        }
    }
}

static bool starts_new_word(u8 last, u8 next) {
    int before = class_of(last);
    int after = class_of(next);
    return before != OTHER && before != after && (after == DIGIT || after == UPPER || next == '$');
}

static void write_gap(Walker *w, u8 next) {
    i32 gap = w->page.gap;
    u8 last = last_byte(w);
    if (w->page.breaks || (gap == LINE && next != '\n')) {
        write_byte(w, '\n');
    } else if (gap == SEPARATOR && !memchr(".,;:!?", last, 6)) {
        write_byte(w, ';');
        write_byte(w, ' ');
    } else if (gap == SPACE || gap == SEPARATOR || (gap == SOFT_GAP && starts_new_word(last, next))) {
        write_byte(w, ' ');
    }
}

/* Gaps and the starts of spans wait for text, so that none is left at either end of a block. */
static void start_text(Walker *w, u8 next) {
    Page *page = &w->page;
    if (!page->at_start) {
        write_gap(w, next);
    }
    page->gap = NO_GAP;
    page->breaks = 0;
    page->at_start = false;
    if (!page->has_text) {
        page->has_text = true;
        page->first_element = page->current;
        page->lowest = page->current;
        page->block.position = page->nodes;
    }
    page->block.owner = page->lowest;
    for (OpenSpan *span = page->spans; span < page->spans + page->span_count; span++) {
        if (span->start >= 0) {
            continue;
        }
        span->start = page->block.characters;
        const Rule *rule = rule_of(w, span->element);
        if (!(rule->flags & SAYS)) {
            write_raw(w, text_before(w, rule));
        }
    }
}

static void write_verbatim(Walker *w, const u8 *at, const u8 *end) {
    while (w->page.at_start && at < end && *at == '\n') {
        at++;
    }
    if (at == end) {
        return;
    }
    start_text(w, *at);
    u8 *out = room(&w->text, end - at);
    i32 characters = 0;
    for (; at < end; at++) {
        bool is_no_break_space = *at == 0xC2 && end - at > 1 && at[1] == 0xA0;
        if (is_no_break_space) {
            *out++ = ' ';
            at++;
            characters++;
        } else if (*at >= ' ' || *at == '\n' || *at == '\t') {
            *out++ = *at;
            characters += starts_character(*at);
        }
    }
    w->text.size = out - w->text.data;
    w->page.block.characters += characters;
    if (w->text.size == w->page.text_start) {
        w->page.at_start = true;
    }
}

static void write_collapsed(Walker *w, const u8 *at, const u8 *end) {
    while (at < end) {
        Blank blank = blank_at(at, end);
        if (!blank.size) {
            break;
        }
        if (blank.is_space) {
            w->page.gap = larger(w->page.gap, SPACE);
        }
        at += blank.size;
    }
    if (at == end) {
        return;
    }
    start_text(w, *at);
    u8 *out = room(&w->text, end - at);
    i32 characters = 0;
    bool is_apart = false;
    while (at < end) {
        Blank blank = blank_at(at, end);
        if (blank.size) {
            is_apart |= blank.is_space;
            at += blank.size;
            continue;
        }
        *out = ' '; /* overwritten unless it is needed, which spares a branch for each word */
        out += is_apart;
        characters += is_apart;
        is_apart = false;
        do {
            characters += starts_character(*at);
            *out++ = *at++;
        } while (at < end && *at > ' ' && *at < 0xC2);
    }
    w->text.size = out - w->text.data;
    w->page.block.characters += characters;
    w->page.gap = is_apart ? SPACE : NO_GAP;
}

static void write_counted(Walker *w, const u8 *at, const u8 *end, i32 flags) {
    Block *block = &w->page.block;
    i32 before = block->characters;
    if (flags & VERBATIM) {
        write_verbatim(w, at, end);
    } else {
        write_collapsed(w, at, end);
    }
    i32 written = block->characters - before;
    w->page.characters += written;
    block->linked += flags & LINKED ? written : 0;
    block->stressed += flags & STRESSED ? written : 0;
}

/* A run of white space in prose that keeps its lines. A line's end acts as <br> does, unless indentation follows. */
static void write_white_space(Walker *w, const u8 *start, const u8 *end, i32 flags) {
    Page *page = &w->page;
    const u8 *line = start;
    int breaks = 0;
    for (const u8 *at = start; at < end; at++) {
        if (*at == '\n') {
            breaks++;
            line = at + 1;
        }
    }
    bool indents = line < end && (breaks || page->breaks);
    bool aligns = end - line > 1 || (line < end && *line == '\t');
    if (flags & KEEPS_SPACES && !page->at_start && (indents || aligns)) {
        for (int left = smaller(breaks + page->breaks, 2); left; left--) {
            write_byte(w, '\n');
        }
        page->breaks = 0;
        page->gap = NO_GAP;
        write_raw(w, (Bytes){line, end - line});
        return;
    }
    add_gap(w, SPACE);
    for (int left = smaller(breaks, 2); left; left--) {
        add_gap(w, BREAK);
    }
}

static bool is_white(u8 byte) {
    return byte == ' ' || byte == '\t' || byte == '\n';
}

static void write_lines(Walker *w, const u8 *at, const u8 *end, i32 flags) {
    while (at < end) {
        const u8 *start = at;
        while (at < end && is_white(*at) == is_white(*start)) {
            at++;
        }
        if (is_white(*start)) {
            write_white_space(w, start, at, flags);
        } else {
            write_counted(w, start, at, flags);
        }
    }
}

void write_text(Walker *w, Bytes text, i32 flags) {
    if (!text.size) {
        return;
    }
    if (flags & KEEPS_LINES) {
        write_lines(w, text.data, text.data + text.size, flags);
    } else {
        write_counted(w, text.data, text.data + text.size, flags);
    }
}
