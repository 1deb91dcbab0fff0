#ifndef TR_STRATEGY_GUESS_H
#define TR_STRATEGY_GUESS_H

#include <stddef.h>

/* The search for the word that was probably meant. Set `word`, and offer each candidate. */
typedef struct tr_guess {
    const char *word, *best;
    size_t distance;
} tr_guess;
void tr_guess_offer(tr_guess *guess, const char *candidate);

#endif
