/* Tells Python what interface.h declares, as the compiler has laid it out. */
#include "interface.h"

typedef struct {
    const char *name;
    i64 value;    /* of a constant; a structure's size; a member's offset */
    size_t width; /* of one of a member's numbers */
    size_t size;  /* of all of them */
} Declaration;

#define CONSTANT(name) {#name, name, 0, 0}
#define STRUCTURE(type) {#type, sizeof(type), 0, 0}
#define NUMBERS(type, member, width) {#type "." #member, offsetof(type, member), width, sizeof(((type *)0)->member)}
#define MEMBER(type, member) NUMBERS(type, member, sizeof(((type *)0)->member))
#define ARRAY(type, member) NUMBERS(type, member, sizeof(((type *)0)->member[0]))
#define BYTES(type, member) NUMBERS(type, member, sizeof(size_t))

static const Declaration DECLARATIONS[] = {
    CONSTANT(ELEMENT_NODE), CONSTANT(TEXT_NODE),
    CONSTANT(TAGS), CONSTANT(ATTRIBUTE_SLOTS), CONSTANT(MAX_NAME), CONSTANT(TALLIES), CONSTANT(SCOPES),
    CONSTANT(MAX_STRINGS),
    CONSTANT(RECORD), CONSTANT(FIELD), CONSTANT(ALT), CONSTANT(TOO_LONG),
    CONSTANT(TEXT), CONSTANT(SKIP), CONSTANT(BLOCK), CONSTANT(ASK), CONSTANT(MEASURE), CONSTANT(COLLECT),
    CONSTANT(VERBATIM), CONSTANT(SAYS), CONSTANT(LIST), CONSTANT(ITEM), CONSTANT(QUOTE), CONSTANT(TABLE), CONSTANT(ROW),
    CONSTANT(CELL), CONSTANT(NOFOLLOW), CONSTANT(LINKED), CONSTANT(STRESSED), CONSTANT(DEFINITION),
    CONSTANT(KEEPS_LINES), CONSTANT(KEEPS_SPACES),
    CONSTANT(NO_GAP), CONSTANT(SOFT_GAP), CONSTANT(SPACE), CONSTANT(SEPARATOR), CONSTANT(LINE), CONSTANT(BREAK),
    CONSTANT(UNREAD), CONSTANT(APART), CONSTANT(HAS_TABLE), CONSTANT(HAS_ROW), CONSTANT(HAS_CELL),
    CONSTANT(HAS_PICTURE),
    CONSTANT(NOTHING), CONSTANT(DIGIT), CONSTANT(LOWER), CONSTANT(UPPER), CONSTANT(OTHER), CONSTANT(BLANK),

    STRUCTURE(Node), MEMBER(Node, events), MEMBER(Node, tag), MEMBER(Node, prefix), MEMBER(Node, name_space),
    MEMBER(Node, document), MEMBER(Node, next), MEMBER(Node, previous), MEMBER(Node, parent), MEMBER(Node, first_child),
    MEMBER(Node, last_child), MEMBER(Node, user), MEMBER(Node, type),

    STRUCTURE(TextNode), BYTES(TextNode, text),

    STRUCTURE(Rule), MEMBER(Rule, context), MEMBER(Rule, asked), MEMBER(Rule, flags), MEMBER(Rule, notes),
    MEMBER(Rule, kind), MEMBER(Rule, later_kind), MEMBER(Rule, gap), MEMBER(Rule, span), MEMBER(Rule, value),
    MEMBER(Rule, second_value), MEMBER(Rule, link), MEMBER(Rule, anchor), MEMBER(Rule, anchor_rank),
    MEMBER(Rule, number), MEMBER(Rule, step), MEMBER(Rule, tally), MEMBER(Rule, weight), MEMBER(Rule, limit),
    MEMBER(Rule, before_size), MEMBER(Rule, after_size), MEMBER(Rule, label_size), MEMBER(Rule, strings),

    STRUCTURE(Setup), MEMBER(Setup, first_attribute), MEMBER(Setup, next_attribute), MEMBER(Setup, attribute_name),
    MEMBER(Setup, attribute_value), MEMBER(Setup, tag_name), MEMBER(Setup, ask), MEMBER(Setup, seed),
    MEMBER(Setup, labels), ARRAY(Setup, watched), ARRAY(Setup, traits), ARRAY(Setup, names), ARRAY(Setup, name_sizes),
    ARRAY(Setup, first_limits), ARRAY(Setup, second_limits), ARRAY(Setup, tally_of_byte), MEMBER(Setup, max_links),
    MEMBER(Setup, max_anchor), MEMBER(Setup, max_value), MEMBER(Setup, max_repeated),

    STRUCTURE(Place), MEMBER(Place, parent), MEMBER(Place, rule), MEMBER(Place, first), MEMBER(Place, end),

    STRUCTURE(Block), MEMBER(Block, context), MEMBER(Block, kind), MEMBER(Block, owner), MEMBER(Block, depth),
    MEMBER(Block, last_character), MEMBER(Block, alike), MEMBER(Block, twin), MEMBER(Block, sum), MEMBER(Block, least),
    MEMBER(Block, most), MEMBER(Block, near), ARRAY(Block, scopes), MEMBER(Block, position), MEMBER(Block, count),
    MEMBER(Block, characters), MEMBER(Block, linked), MEMBER(Block, stressed), ARRAY(Block, tallies),

    STRUCTURE(Picture), MEMBER(Picture, context), MEMBER(Picture, next_block), MEMBER(Picture, element),
    MEMBER(Picture, first), MEMBER(Picture, end),

    STRUCTURE(Results), BYTES(Results, text), BYTES(Results, marks), BYTES(Results, kinds), BYTES(Results, blocks),
    BYTES(Results, places), BYTES(Results, links), BYTES(Results, collected), BYTES(Results, pictures),
    BYTES(Results, picture_marks), MEMBER(Results, notes), MEMBER(Results, rule_count), MEMBER(Results, too_many_links),

    STRUCTURE(Fork), MEMBER(Fork, feature), MEMBER(Fork, value),
};

/* The name of a declaration, or NULL past the last. */
EXPORT const char *declaration(size_t index, i64 *value, size_t *width, size_t *size) {
    if (index >= sizeof DECLARATIONS / sizeof(Declaration)) {
        return NULL;
    }
    *value = DECLARATIONS[index].value;
    *width = DECLARATIONS[index].width;
    *size = DECLARATIONS[index].size;
    return DECLARATIONS[index].name;
}
