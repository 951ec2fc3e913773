#include "sim/train/progress.h"

#include "sim/text/terminal.h"
#include "sim/text/units.h"

enum { BAR_WIDTH = 20 };
static const double bar_interval_seconds = 0.1, line_interval_seconds = 5;

podsim_progress podsim_progress_start(int64_t first_step, int64_t steps, double now_seconds) {
    return (podsim_progress){.first_step = first_step,
                             .steps = steps,
                             .start_seconds = now_seconds,
                             .shown_seconds = now_seconds,
                             .has_bar = podsim_terminal_has_cursor(stderr)};
}

/* Standard error is buffered by lines, and this ends none. */
static void replace_line(const char *text) {
    fprintf(stderr, "\r%.*s\033[K", podsim_terminal_columns(stderr) - 1, text);
    fflush(stderr);
}

void podsim_progress_update(podsim_progress *progress, int64_t done, double loss,
                            double now_seconds) {
    double interval = progress->has_bar ? bar_interval_seconds : line_interval_seconds;
    if (now_seconds - progress->shown_seconds < interval) return;
    progress->shown_seconds = now_seconds;
    double left_seconds = (now_seconds - progress->start_seconds) *
                          (double)(progress->steps - done) / (double)(done - progress->first_step);
    char line[256];
    snprintf(line, sizeof line, "step %s of %s, loss %.4g, %s left", podsim_format_count(done).text,
             podsim_format_count(progress->steps).text, loss,
             podsim_format_seconds(left_seconds).text);
    if (!progress->has_bar) {
        fprintf(stderr, "%s\n", line);
        return;
    }
    char bar[BAR_WIDTH + 1] = "";
    for (int64_t i = 0; i < BAR_WIDTH; i++)
        bar[i] = i * progress->steps < done * BAR_WIDTH ? '#' : '.';
    char whole[sizeof bar + sizeof line + 3];
    snprintf(whole, sizeof whole, "[%s] %s", bar, line);
    replace_line(whole);
    progress->bar_is_up = true;
}

void podsim_progress_end(podsim_progress *progress) {
    if (progress->bar_is_up) replace_line("");
    progress->bar_is_up = false;
}
