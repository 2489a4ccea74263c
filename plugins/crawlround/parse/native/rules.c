/* Finds an element's rule among those known, or asks Python for it. */
#include "walker.h"

/* As much of an attribute as a rule may depend on. */
static Bytes limited(Walker *w, int slot, u64 asked) {
    i32 limit = asked >> slot & 1 ? w->setup.second_limits[slot] : w->setup.first_limits[slot];
    return (Bytes){w->values[slot].data, smaller(w->values[slot].size, limit)};
}

/* A hash of all that Python would be told. */
static u64 key_of(Walker *w, Node *node, u64 context, u64 shown, u64 asked) {
    u64 key = mix(mix(w->setup.seed, context), shown);
    if (node->tag < TAGS) {
        key = mix(key, node->tag);
    } else {
        Bytes name = {0};
        name.data = w->setup.tag_name(node, &name.size);
        key = mix_bytes(key, name.data, name.size);
    }
    for (u64 left = shown; left; left &= left - 1) {
        Bytes value = limited(w, __builtin_ctzll(left), asked);
        key = mix_bytes(key, value.data, value.size);
    }
    return w->question.size ? mix_bytes(key, w->question.data, w->question.size) : key;
}

static bool is_below(i32 index, u32 end) {
    return (u32)index < end;
}

/* Whether the rule's indexes and sizes are safe to use. */
static bool is_sound(const Rule *rule) {
    bool has_strings = rule->before_size >= 0 && rule->after_size >= 0 && rule->label_size >= 0 &&
                       (i64)rule->before_size + rule->after_size + rule->label_size <= MAX_STRINGS;
    bool has_slots = is_below(rule->value, ATTRIBUTE_SLOTS) && is_below(rule->second_value, ATTRIBUTE_SLOTS) &&
                     is_below(rule->link, ATTRIBUTE_SLOTS) && is_below(rule->anchor, ATTRIBUTE_SLOTS);
    return has_strings && has_slots && is_below(rule->tally, TALLIES) && rule->limit >= 0;
}

/* Returns the new rule's index, or -1 if Python gives none that is sound. */
static i32 ask(Walker *w, Node *node, u64 context, u64 shown, u64 asked) {
    Buffer *question = &w->question;
    append_byte(question, RECORD);
    append_tag(w, question, node, context);
    for (u64 left = shown; left; left &= left - 1) {
        int slot = __builtin_ctzll(left);
        append_byte(question, FIELD);
        append(question, w->setup.names + slot * MAX_NAME, w->setup.name_sizes[slot]);
        append_byte(question, FIELD);
        append_clean(question, limited(w, slot, asked));
    }
    Answer answer;
    answer.rule = (Rule){.before_size = -1}; /* stays so if Python is interrupted */
    w->setup.ask(question->data, question->size, &answer, sizeof answer);
    Rule *rule = &answer.rule;
    if (!is_sound(rule)) {
        w->page.has_unsound_rule = rule->before_size != -1;
        return -1;
    }
    rule->strings = w->strings.size;
    append(&w->strings, answer.strings, rule->before_size + rule->after_size + rule->label_size);
    append(&w->rules, rule, sizeof(Rule));
    return w->rule_count++;
}

/* The rule for an element, by its tag, context and some attributes, and by what `question` says of its inside. */
static i32 look_up(Walker *w, Node *node, u64 context, u64 asked) {
    u64 shown = (w->setup.watched[tag_index(node)] | asked) & w->present;
    i32 *known = map_at(&w->known, key_of(w, node, context, shown, asked));
    if (*known < 0) {
        *known = ask(w, node, context, shown, asked);
    }
    return *known;
}

/* Returns a rule's index, or -1. */
i32 find_rule(Walker *w, Node *node, u64 context) {
    Buffer *question = &w->question;
    w->present = read_attributes(w, node, w->values);
    question->size = 0;
    i32 index = look_up(w, node, context, 0);
    if (index < 0 || !(rule_at(w, index)->flags & (ASK | MEASURE))) {
        return index;
    }

    const Rule *first = rule_at(w, index);
    size_t limit = first->limit;
    question->size = 0;
    i32 traits = first->flags & MEASURE ? measure(w, node, question) : gather(w, node, question, limit + 1, NULL);
    if (first->flags & ASK && question->size > limit) {
        question->size = 0;
        append_byte(question, TOO_LONG);
    }
    append_byte(question, FIELD);
    append_number(question, traits);
    append_byte(question, FIELD);
    append_number(question, class_before(w));
    return look_up(w, node, context, first->asked);
}
