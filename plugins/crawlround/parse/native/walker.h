/* A walker turns lexbor's tree into blocks. For each kind of element it asks Python for a rule, once. */
#pragma once
#include "interface.h"

enum { MAX_OPEN_SPANS = 16, MAX_COLUMNS = 64 };

/* What Python does not see of an element. Members that name an element hold its index, or 0 for none. */
typedef struct {
    Node *node;
    u64 path; /* a hash of its tag and those around it */
    i32 sum;
    i32 least;
    i32 most;
    i32 depth;
    i32 kind_from;  /* the innermost element whose rule gives a kind */
    i32 label_from; /* the same for a label */
    i32 list;
    i32 container;   /* the innermost list item or quotation */
    i32 containers;  /* how many of those there are */
    i32 definitions; /* how many it lies in */
    i32 number;      /* of an item; a list's next */
    bool has_block;
    size_t cell_start;
    i32 text_before; /* the page's characters at its start */
    i32 text_after;
} Element;

typedef struct {
    i32 element;
    i32 start; /* -1 until it has text in this block */
    Bytes value;
    Bytes second_value;
} OpenSpan;

/* A cell that reaches into later rows, and its text. */
typedef struct {
    i32 rows;
    size_t start;
    size_t size;
} SpanningCell;

/* What is cleared for each page. */
typedef struct {
    i32 current; /* the innermost open element */
    i32 nodes;
    i32 characters;
    i32 notes;
    i32 link_count;
    bool too_many_links;
    bool has_unsound_rule;

    /* The block being written. */
    Block block;
    size_t text_start;
    size_t marks_start;
    bool has_text;
    bool at_start; /* of the block, or of a cell */
    i32 gap;
    i32 breaks;
    i32 lowest; /* the innermost element that has been open since its first text */
    i32 first_element;
    i32 picture_element;
    Bytes anchor;
    i32 anchor_rank;
    i32 span_count;
    OpenSpan spans[MAX_OPEN_SPANS];

    /* The table being written. */
    i32 table;
    i32 row;
    i32 column;
    i32 repeated; /* bytes of cells that span rows, in all tables */
    SpanningCell spanning[MAX_COLUMNS];
} Page;

typedef struct {
    Setup setup;
    u64 attributes_by_hash[256];

    /* What lasts from page to page. */
    Map known; /* the index of the rule for each kind of element */
    Buffer rules;
    Buffer strings;
    i32 rule_count;

    /* What becomes the results. */
    Buffer text;
    Buffer marks;
    Buffer kinds;
    Buffer blocks;
    Buffer places;
    Buffer links;
    Buffer collected;
    Buffer pictures;
    Buffer picture_marks;

    Buffer elements;
    Buffer question;
    Map settled_links;
    Map first_blocks; /* by path, and by text */

    /* The attributes of the element being entered. */
    Bytes values[ATTRIBUTE_SLOTS];
    u64 present;

    Page page;
} Walker;

/* These pointers hold until their buffer grows. */
static inline Element *element_at(const Walker *w, i32 index) {
    return (Element *)w->elements.data + index;
}

static inline Place *place_at(const Walker *w, i32 index) {
    return (Place *)w->places.data + index;
}

static inline Rule *rule_at(const Walker *w, i32 index) {
    return (Rule *)w->rules.data + index;
}

static inline Rule *rule_of(const Walker *w, i32 element) {
    return rule_at(w, place_at(w, element)->rule);
}

static inline Bytes text_before(const Walker *w, const Rule *rule) {
    return (Bytes){w->strings.data + rule->strings, rule->before_size};
}

static inline Bytes text_after(const Walker *w, const Rule *rule) {
    return (Bytes){w->strings.data + rule->strings + rule->before_size, rule->after_size};
}

static inline Bytes label_of(const Walker *w, const Rule *rule) {
    return (Bytes){w->strings.data + rule->strings + rule->before_size + rule->after_size, rule->label_size};
}

/* An attribute of the element being entered. One that it lacks is empty. */
static inline Bytes attribute(const Walker *w, i32 slot) {
    return w->present >> slot & 1 ? w->values[slot] : (Bytes){0};
}

static inline u8 attribute_hash(const u8 *name, size_t size) {
    return name[0] + 16 * size;
}

static inline i32 block_count(const Walker *w) {
    return w->kinds.size;
}

static inline size_t tag_index(const Node *node) {
    return node->tag < TAGS ? node->tag : 0;
}

static inline u8 last_byte(const Walker *w) {
    return w->text.data[w->text.size - 1];
}

/* walk.c */
bool walk_nodes(Walker *w, Node *root);

/* elements.c */
u64 read_attributes(Walker *w, Node *node, Bytes *values);
i32 gather(Walker *w, Node *root, Buffer *out, size_t limit, Node **picture);
i32 measure(Walker *w, Node *table, Buffer *out);
void append_tag(Walker *w, Buffer *out, Node *node, u64 context);
void note_link(Walker *w, Node *node, const Rule *rule);
void collect(Walker *w, Node *node, const Rule *rule, u64 context);

/* rules.c */
i32 find_rule(Walker *w, Node *node, u64 context);

/* text.c */
int class_before(Walker *w);
size_t visible_end(Walker *w);
void write_byte(Walker *w, u8 byte);
void write_raw(Walker *w, Bytes text);
void write_text(Walker *w, Bytes text, i32 flags);
void add_gap(Walker *w, i32 gap);

/* blocks.c */
void open_span(Walker *w, const Rule *rule);
void close_span(Walker *w);
void end_block(Walker *w);
void find_scopes(Walker *w);

/* tables.c */
void enter_cell(Walker *w, Element *cell);
void leave_cell(Walker *w, const Element *cell, const Rule *rule);
void leave_row(Walker *w);
