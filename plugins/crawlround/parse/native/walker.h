/* A walker turns lexbor's tree into blocks. For each kind of element it asks Python for a rule, once. */
#pragma once
#include "kernel.h"

/* As much of lexbor's structures as is read. */
typedef struct Node {
    void *events;
    uintptr_t tag, prefix, name_space;
    void *document;
    struct Node *next, *previous, *parent, *first_child, *last_child;
    void *user;
    int type;
} Node;
typedef struct { Node node; Bytes text; } TextNode;
enum { ELEMENT_NODE = 1, TEXT_NODE = 3 };

enum { TAGS = 256, ATTRIBUTES = 32, TALLIES = 16, SCOPES = 4, MAX_OPEN = 16, MAX_COLUMNS = 64, MAX_STRINGS = 2048 };
enum { RECORD = 0x1e, FIELD = 0x1f, PART = 0x1d };
/* rule.py explains these. */
enum {
    TEXT = 1, SKIP = 2, BLOCK = 4, ASK = 8, MEASURE = 16, COLLECT = 32, VERBATIM = 64, SAYS = 128, LIST = 256,
    ITEM = 512, QUOTE = 1024, TABLE = 2048, ROW = 4096, CELL = 8192, NOFOLLOW = 16384, LINKED = 32768, STRESSED = 65536,
};
enum { NO_GAP, SOFT_GAP, SPACE, SEPARATOR, LINE, BREAK };
enum { UNREAD = 1, APART = 2, IS_TABLE = 4, IS_ROW = 8, IS_CELL = 16, IS_PICTURE = 32 };
enum { NOTHING, DIGIT, LOWER, UPPER, OTHER, BLANK };

typedef struct {
    i32 flags, context, notes, kind, later_kind, gap, span, value, second_value, link, anchor, anchor_rank;
    i32 number, step, tally, weight, asked, limit;
    i32 sizes[3]; /* of `before`, `after` and `label`, which follow one another */
    i32 strings;
} Rule;
typedef struct { Rule rule; u8 strings[MAX_STRINGS]; } Answer;

typedef struct {
    void *(*first_attribute)(Node *), *(*next_attribute)(void *);
    const u8 *(*attribute_name)(void *, size_t *), *(*attribute_value)(void *, size_t *), *(*tag_name)(Node *, size_t *);
    int (*ask)(const u8 *question, size_t size, Answer *answer);
    u64 seed;
    uint32_t watched[TAGS], traits[TAGS], labels; /* by tag; tag 0 stands for the custom ones */
    struct { u8 name[24]; i32 size, first_limit, second_limit; } attributes[ATTRIBUTES];
    u8 tally_of_byte[256];
    i32 max_links, max_anchor, max_value, max_repeated;
} Setup;

typedef struct { i32 parent, rule, first, end; } Place;
typedef struct {
    Node *node;
    u64 path;
    i32 sum, least, most, depth, kind_from, label_from, list, container, containers, number, started, size_at_entry;
    i32 text_before, text_after;
} Element;
typedef struct {
    i32 kind, context, owner, depth, last_character, alike, twin, sum, least, most, near, scopes[SCOPES][2];
    i32 count, characters, linked, stressed, tallies[TALLIES];
} Block;
typedef struct { i32 element, start; Bytes values[2]; } OpenSpan;
typedef struct { i32 next_block, element, first, end, context; } Picture;

typedef struct {
    /* What Python reads. */
    Buffer text, marks, kinds, blocks, places, links, collected, pictures, picture_marks;
    i32 notes, rule_count, too_many_links;

    Setup setup;
    Map known, settled, groups;
    Buffer rules, strings, elements, scratch;
    i32 attributes_by_letter[256];
    Bytes values[ATTRIBUTES]; /* of the element being entered */
    uint32_t present;

    i32 current, total, link_count, repeated;
    /* The block being written. */
    Block block;
    size_t text_start, marks_start;
    i32 has_text, at_start, gap, breaks, lowest, first_element, picture_element, anchor_rank, open_count;
    Bytes anchor;
    OpenSpan open[MAX_OPEN];
    /* The table being written. */
    i32 table, row, column;
    struct { i32 rows; size_t start, size; } spanning[MAX_COLUMNS];
} Walker;

#define ELEMENT(index) (((Element *)w->elements.data)[index])
#define PLACE(index) (((Place *)w->places.data)[index])
#define RULE(index) (((Rule *)w->rules.data)[index])
#define RULE_OF(index) RULE(PLACE(index).rule)
#define BLOCK_COUNT ((i32)w->kinds.size)

/* elements.c */
i32 find_rule(Walker *w, Node *node, i32 context);
void note_link(Walker *w, Node *node, const Rule *rule);
void collect(Walker *w, Node *node, const Rule *rule, i32 context);
/* text.c */
Bytes rule_string(Walker *w, const Rule *rule, int which);
int class_before(Walker *w);
void write_text(Walker *w, Bytes text, i32 flags);
void write_raw(Walker *w, Bytes text);
void add_gap(Walker *w, i32 gap);
void open_span(Walker *w, const Rule *rule);
void close_span(Walker *w);
void end_block(Walker *w);
