/* The numbers and structures that Python and the kernel share. layout.c tells Python of each, and layout.py derives
 * or checks its side from that. html/rule.py explains what a rule's members and flags mean. */
#pragma once
#include "kernel.h"

/* As much of lexbor's structures as is read. html/lexbor.py checks them against the installed library. */
typedef struct Node {
    void *events;
    uintptr_t tag;
    uintptr_t prefix;
    uintptr_t name_space;
    void *document;
    struct Node *next;
    struct Node *previous;
    struct Node *parent;
    struct Node *first_child;
    struct Node *last_child;
    void *user;
    int type;
} Node;

typedef struct {
    Node node;
    Bytes text;
} TextNode;

enum { ELEMENT_NODE = 1, TEXT_NODE = 3 };

enum { TAGS = 256, ATTRIBUTE_SLOTS = 64, MAX_NAME = 24, TALLIES = 16, SCOPES = 4, MAX_STRINGS = 2048 };

/* Separators in what is handed to Python. */
enum { RECORD = 0x1e, FIELD = 0x1f, ALT = 0x1d, TOO_LONG = 0x1d };

/* A rule's flags. */
enum {
    TEXT = 1 << 0,
    SKIP = 1 << 1,
    BLOCK = 1 << 2,
    ASK = 1 << 3,
    MEASURE = 1 << 4,
    COLLECT = 1 << 5,
    VERBATIM = 1 << 6,
    SAYS = 1 << 7,
    LIST = 1 << 8,
    ITEM = 1 << 9,
    QUOTE = 1 << 10,
    TABLE = 1 << 11,
    ROW = 1 << 12,
    CELL = 1 << 13,
    NOFOLLOW = 1 << 14,
    LINKED = 1 << 15,
    STRESSED = 1 << 16,
    DEFINITION = 1 << 17,
    KEEPS_LINES = 1 << 18,
    KEEPS_SPACES = 1 << 19,
};

/* Gaps, the weakest first. */
enum { NO_GAP, SOFT_GAP, SPACE, SEPARATOR, LINE, BREAK };

/* The traits of tags that the kernel acts on. It only reports the others. */
enum { UNREAD = 1, APART = 2, HAS_TABLE = 4, HAS_ROW = 8, HAS_CELL = 16, HAS_PICTURE = 32 };

/* What comes before an element in its block. */
enum { NOTHING, DIGIT, LOWER, UPPER, OTHER, BLANK };

typedef struct {
    u64 context; /* the kernel only hands it on; 63 bits may be used */
    u64 asked;   /* a bit for each attribute */
    i32 flags;
    i32 notes;
    i32 kind;
    i32 later_kind;
    i32 gap;
    i32 span;
    i32 value;
    i32 second_value;
    i32 link;
    i32 anchor;
    i32 anchor_rank;
    i32 number;
    i32 step;
    i32 tally;
    i32 weight;
    i32 limit;
    i32 before_size; /* the three strings follow one another */
    i32 after_size;
    i32 label_size;
    i32 strings; /* where they start among the walker's */
} Rule;

/* The strings follow the rule. */
typedef struct {
    Rule rule;
    u8 strings[MAX_STRINGS];
} Answer;

typedef struct {
    /* lexbor's functions */
    void *(*first_attribute)(Node *);
    void *(*next_attribute)(void *);
    const u8 *(*attribute_name)(void *, size_t *);
    const u8 *(*attribute_value)(void *, size_t *);
    const u8 *(*tag_name)(Node *, size_t *);

    int (*ask)(const u8 *question, size_t size, Answer *answer, size_t answer_size);
    u64 seed;
    u64 labels;        /* the attributes that may name a link */
    u64 watched[TAGS]; /* by tag; tag 0 stands for the custom ones */
    i32 traits[TAGS];
    u8 names[ATTRIBUTE_SLOTS * MAX_NAME]; /* of the attributes; slot 0 stands for none */
    i32 name_sizes[ATTRIBUTE_SLOTS];
    i32 first_limits[ATTRIBUTE_SLOTS];
    i32 second_limits[ATTRIBUTE_SLOTS];
    u8 tally_of_byte[256];
    i32 max_links;
    i32 max_anchor;
    i32 max_value;
    i32 max_repeated;
} Setup;

/* An element, and the blocks in it. */
typedef struct {
    i32 parent;
    i32 rule;
    i32 first;
    i32 end;
} Place;

typedef struct {
    u64 context;
    i32 kind;
    i32 owner; /* the innermost element that holds all of its text */
    i32 depth;
    i32 last_character;
    i32 alike; /* the first block whose owner has the same path of tags */
    i32 twin;  /* the first block with the same text */
    i32 sum;   /* of the weights of the elements around it */
    i32 least;
    i32 most;
    i32 near;               /* the sum of the innermost three */
    i32 scopes[2 * SCOPES]; /* the first block and the end of each */
    i32 position;           /* how many nodes precede its text */
    i32 padding;
    i32 count;              /* 1, for sums */
    i32 characters;
    i32 linked;
    i32 stressed;
    i32 tallies[TALLIES];
} Block;

typedef struct {
    u64 context;
    i32 next_block;
    i32 element;
    i32 first; /* of the blocks around it */
    i32 end;
} Picture;

/* The walker owns this memory, until its next walk. */
typedef struct {
    Bytes text;
    Bytes marks;
    Bytes kinds;
    Bytes blocks;
    Bytes places;
    Bytes links;
    Bytes collected;
    Bytes pictures;
    Bytes picture_marks;
    i32 notes;
    i32 rule_count;
    i32 too_many_links;
} Results;

/* Of a decision tree. A leaf's value is its score. */
typedef struct {
    i32 feature;
    float value;
} Fork;
