#include "sim/text/mentions.h"

#include <podsim/internal/text.h>

void podsim_mentions_add(podsim_mentions *list, const char *format, ...) {
    int64_t index = list->count++;
    if (index == list->most) PODSIM_APPEND_TEXT(list->text, ", and more");
    if (index >= list->most) return;
    if (index > 0) PODSIM_APPEND_TEXT(list->text, ", ");
    va_list args;
    va_start(args, format);
    podsim_text_append_args(list->text, sizeof list->text, format, args);
    va_end(args);
}
