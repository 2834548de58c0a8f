#ifndef HIDDEN_H
#define HIDDEN_H

#include "sdk/hookcell.h"

// The UTF-8 text without its hidden characters. Adds their number to `*removed`.
hc_str without_hidden(hc_str text, size_t *removed);

// Whether a key of any object in this valid JSON holds a hidden character.
bool has_hidden_key(hc_str json);

#endif
