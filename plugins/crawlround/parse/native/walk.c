/* Walks a tree and applies each element's rule. It uses no recursion, so any depth is safe. */
#include "walker.h"

enum { MAX_CONTAINERS = 8, MAX_ID = 200, MAX_WEIGHT = 1 << 24, MAX_NUMBER = 1 << 30 };

static i32 count_children(const Node *node) {
    i32 count = 0;
    for (const Node *child = node->first_child; child; child = child->next) {
        count += child->type == ELEMENT_NODE;
    }
    return count;
}

static void number_items(Walker *w, Element *element, const Rule *rule) {
    if (rule->flags & LIST) {
        bool counts_down_from_last = rule->step < 0 && rule->number < 0;
        element->list = w->page.current;
        element->number = counts_down_from_last ? count_children(element->node) : rule->number;
    } else if (rule->flags & ITEM && rule_of(w, element->list)->step) {
        Element *list = element_at(w, element->list);
        element->number = smaller(larger(0, rule->number >= 0 ? rule->number : list->number), MAX_NUMBER);
        list->number = element->number + rule_of(w, element->list)->step;
    }
    if (rule->flags & (ITEM | QUOTE) && element->containers < MAX_CONTAINERS) {
        element->container = w->page.current;
        element->containers++;
    }
}

/* Makes a new element the current one. It inherits from the one around it. */
static Element *push(Walker *w, Node *node, i32 rule_index) {
    Page *page = &w->page;
    const Rule *rule = rule_at(w, rule_index);
    Element *element = (Element *)room(&w->elements, sizeof(Element));
    *element = *element_at(w, page->current);
    w->elements.size += sizeof(Element);
    *(Place *)room(&w->places, sizeof(Place)) = (Place){page->current, rule_index, block_count(w), 0};
    page->current = w->places.size / sizeof(Place);
    w->places.size += sizeof(Place);

    element->node = node;
    element->path = mix(element->path, tag_index(node));
    element->depth++;
    element->sum = larger(-MAX_WEIGHT, smaller(MAX_WEIGHT, (i64)element->sum + rule->weight));
    element->least = smaller(element->least, rule->weight);
    element->most = larger(element->most, rule->weight);
    element->definitions += (rule->flags & DEFINITION) != 0;
    element->number = -1;
    element->has_block = false;
    element->text_before = page->characters;
    if (rule->kind) {
        element->kind_from = page->current;
    }
    if (rule->label_size) {
        element->label_from = page->current;
    }
    return element;
}

static void note_anchor(Walker *w, const Rule *rule) {
    Page *page = &w->page;
    Bytes id = attribute(w, rule->anchor);
    bool is_in_time = !page->has_text || rule->anchor_rank > 1;
    if (id.size && id.size <= MAX_ID && rule->anchor_rank >= page->anchor_rank && is_in_time) {
        page->anchor = id;
        page->anchor_rank = rule->anchor_rank;
    }
}

static bool needs_gap_before(Walker *w, const Node *node, i32 gap) {
    if (gap == SOFT_GAP) {
        return node->previous && node->previous->type == ELEMENT_NODE;
    }
    if (gap == LINE) {
        return !w->page.at_start && last_byte(w) != '\n';
    }
    return gap != NO_GAP;
}

static void enter_table_part(Walker *w, Element *element, i32 flags) {
    Page *page = &w->page;
    if (flags & TABLE) {
        page->table = page->current;
        memset(page->spanning, 0, sizeof page->spanning);
    }
    if (flags & ROW && !page->row) {
        page->row = page->current;
        page->column = 0;
    }
    if (flags & CELL && page->row) {
        enter_cell(w, element);
    }
}

static void enter(Walker *w, Node *node, i32 rule_index, u64 context) {
    const Rule *rule = rule_at(w, rule_index);
    i32 flags = rule->flags;
    if (flags & BLOCK && !w->page.row) {
        end_block(w);
    }
    Element *element = push(w, node, rule_index);
    w->page.notes |= rule->notes;
    w->page.block.tallies[rule->tally]++;
    if (rule->link) {
        note_link(w, node, rule);
    }
    if (flags & COLLECT) {
        collect(w, node, rule, context);
    }
    note_anchor(w, rule);
    if (flags & (LIST | ITEM | QUOTE)) {
        number_items(w, element, rule);
    }
    if (flags & (TABLE | ROW | CELL)) {
        enter_table_part(w, element, flags);
    }
    if (needs_gap_before(w, node, rule->gap)) {
        add_gap(w, rule->gap);
    }
    if (rule->span || (rule->before_size && !(flags & SAYS))) {
        open_span(w, rule);
    }
    if (flags & SAYS) {
        write_text(w, text_before(w, rule), flags);
    }
}

static void leave_line(Walker *w, const Element *line) {
    bool is_empty = w->page.characters == line->text_before;
    if (is_empty && w->page.gap == LINE) {
        write_byte(w, '\n');
    }
    if (is_empty || last_byte(w) != '\n') {
        add_gap(w, LINE);
    }
}

static void leave(Walker *w) {
    Page *page = &w->page;
    const Rule *rule = rule_of(w, page->current);
    Element *element = element_at(w, page->current);
    Place *place = place_at(w, page->current);
    close_span(w);
    if (rule->gap == LINE && !page->at_start) {
        leave_line(w, element);
    } else if (rule->gap == SPACE || rule->gap == SEPARATOR) {
        add_gap(w, SPACE);
    }
    if (rule->flags & CELL && page->row) {
        leave_cell(w, element, rule);
    }
    if (page->row == page->current) {
        leave_row(w);
    } else if (rule->flags & BLOCK && !page->row) {
        end_block(w);
    }
    element->text_after = page->characters;
    place->end = block_count(w) + page->has_text;
    if (page->lowest == page->current) {
        page->lowest = place->parent;
    }
    page->current = place->parent;
}

/* Returns false if Python gave no rule for an element. */
bool walk_nodes(Walker *w, Node *root) {
    Node *node = root;
    while (true) {
        const Rule *around = rule_of(w, w->page.current);
        w->page.nodes++;
        if (node->type == TEXT_NODE && around->flags & TEXT) {
            write_text(w, ((TextNode *)node)->text, around->flags);
        } else if (node->type == ELEMENT_NODE) {
            u64 context = around->context;
            i32 rule = find_rule(w, node, context);
            if (rule < 0) {
                return false;
            }
            enter(w, node, rule, context);
            if (node->first_child && !(rule_at(w, rule)->flags & SKIP)) {
                node = node->first_child;
                continue;
            }
            leave(w);
        }
        while (node != root && !node->next) {
            node = node->parent;
            leave(w);
        }
        if (node == root) {
            return true;
        }
        node = node->next;
    }
}
