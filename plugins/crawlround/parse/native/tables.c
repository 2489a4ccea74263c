/* Writes a table's row as one block, with a tab between its columns. */
#include "walker.h"

enum { MAX_REPEATED_IN_ALL = 1 << 20 }; /* bytes */

static void repeat_cell(Walker *w, const SpanningCell *cell) {
    bool is_stored = cell->start + cell->size <= w->page.text_start;
    if (!cell->size || !is_stored || w->page.repeated > MAX_REPEATED_IN_ALL) {
        return;
    }
    w->page.repeated += cell->size;
    room(&w->text, cell->size); /* so that the text does not move while it is copied */
    write_raw(w, (Bytes){w->text.data + cell->start, cell->size});
}

/* Passes the columns that cells of earlier rows reach into, and repeats their text if it is short. */
static void pass_spanned_columns(Walker *w, bool to_the_end) {
    Page *page = &w->page;
    i32 last = page->column - 1;
    for (i32 at = page->column; at < MAX_COLUMNS && (to_the_end || page->spanning[at].rows); at++) {
        if (page->spanning[at].rows) {
            last = at;
        }
    }
    for (; page->column <= last; page->column++) {
        if (page->column) {
            write_byte(w, '\t');
        }
        SpanningCell *cell = &page->spanning[page->column];
        if (cell->rows) {
            cell->rows--;
            repeat_cell(w, cell);
        }
    }
}

void enter_cell(Walker *w, Element *cell) {
    pass_spanned_columns(w, false);
    if (w->page.column) {
        write_byte(w, '\t');
    }
    w->page.at_start = true;
    cell->cell_start = w->text.size;
}

void leave_cell(Walker *w, const Element *cell, const Rule *rule) {
    Page *page = &w->page;
    size_t start = smaller(cell->cell_start, w->text.size);
    size_t size = w->text.size - start;
    for (i32 part = 0; part < rule->number && (!part || page->column < MAX_COLUMNS); part++) {
        if (part) {
            write_byte(w, '\t');
        }
        if (page->column < MAX_COLUMNS) {
            bool repeats = !part && size <= (size_t)w->setup.max_repeated;
            page->spanning[page->column] = (SpanningCell){rule->step - 1, start, repeats ? size : 0};
        }
        page->column++;
    }
    page->at_start = true;
}

void leave_row(Walker *w) {
    pass_spanned_columns(w, true);
    w->page.block.owner = w->page.row;
    end_block(w);
    w->page.row = 0;
}
