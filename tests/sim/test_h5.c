#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "sim/h5/reader.h"
#include "sim/h5/writer.h"
#include "tests/sim/scratch.h"
#include "tests/support/check.h"

enum { ROWS = 1001, COLUMNS = 301, PIECE_ROWS = 77 };

static podsim_error err;

static const float halves[] = {0x1p-24f, -0x1.ff8p-15f, 65504, 1.5f};
static const float pairs[] = {1, -2, 3, 4};
static const struct {
    int32_t id;
    double weight;
} records[] = {{7, 0.5}, {8, 1.5}};
static const char *const words[] = {"", "caf\xc3\xa9", "longest"};

static podsim_status write_samples(podsim_h5_writer *writer, void *context, podsim_error *error) {
    (void)context, (void)error;
    podsim_h5_write_as(writer, "/a/b/halves", PODSIM_FLOAT32, PODSIM_FLOAT16, PODSIM_H5_SHAPE(2, 2),
                       halves, NULL, "float16");
    podsim_h5_write_as(writer, "/a/brain", PODSIM_FLOAT32, PODSIM_BFLOAT16, PODSIM_H5_SHAPE(4),
                       pairs, NULL, "bfloat16");
    podsim_h5_write(writer, "/pairs", PODSIM_COMPLEX64, PODSIM_H5_SHAPE(2), pairs, NULL, "complex");
    podsim_h5_write(writer, "/empty", PODSIM_INT8, PODSIM_H5_SHAPE(0, 3), NULL, NULL, "nothing");
    podsim_h5_write_column(writer, "/weights", PODSIM_FLOAT64, PODSIM_H5_COLUMN(records, 2, weight),
                           "kg", "a field");
    podsim_h5_write_int(writer, "/count", INT64_MIN, NULL, "a scalar");
    podsim_h5_write_strings(writer, "/words", PODSIM_NAMES(words), "texts");
    podsim_h5_write_string(writer, "/word", words[1], "a text");
    podsim_h5_set_int(writer, "/a", "depth", 3);
    return PODSIM_OK;
}

static podsim_h5_file *open_written(podsim_h5_content_fn *content) {
    podsim_h5_file *file;
    assert_ok(podsim_h5_write_file("file.h5", "shown.h5", content, NULL, &err));
    assert_ok(podsim_h5_open("file.h5", &file, &err));
    return file;
}

static void numbers_come_back(void **state) {
    (void)state;
    podsim_h5_file *file = open_written(write_samples);
    podsim_h5_info info;
    float singles[4];
    double doubles[4];
    int64_t integer;
    assert_ok(podsim_h5_describe(file, "a/b/halves", &info, &err));
    assert_int_equal(info.dtype, PODSIM_FLOAT16);
    assert_ok(podsim_h5_read(file, "a/b/halves", PODSIM_FLOAT32, info.shape, singles, &err));
    assert_memory_equal(singles, halves, sizeof halves);
    assert_ok(podsim_h5_describe(file, "/a/brain", &info, &err));
    assert_int_equal(info.dtype, PODSIM_FLOAT32);
    assert_ok(podsim_h5_read(file, "/pairs", PODSIM_COMPLEX128, PODSIM_H5_SHAPE(2), doubles, &err));
    assert_memory_equal(doubles, ((double[]){1, -2, 3, 4}), sizeof doubles);
    assert_ok(podsim_h5_read(file, "/weights", PODSIM_FLOAT32, PODSIM_H5_SHAPE(2), singles, &err));
    assert_memory_equal(singles, ((float[]){0.5f, 1.5f}), 2 * sizeof(float));
    assert_ok(podsim_h5_read(file, "/empty", PODSIM_INT8, PODSIM_H5_SHAPE(0, 3), NULL, &err));
    assert_ok(podsim_h5_read_int(file, "/count", &integer, &err));
    assert_true(integer == INT64_MIN);
    assert_ok(podsim_h5_get_int(file, "/a", "depth", &integer, &err));
    assert_int_equal(integer, 3);
    assert_ok(podsim_h5_verify(file, &err));
    podsim_h5_close(file);
}

static void texts_and_names_come_back(void **state) {
    (void)state;
    podsim_h5_file *file = open_written(write_samples);
    podsim_arena arena = {0};
    podsim_h5_strings texts;
    const char *text;
    assert_ok(podsim_h5_load_strings(file, "/words", &arena, &texts, &err));
    assert_int_equal(texts.count, PODSIM_COUNT_OF(words));
    for (size_t i = 0; i < PODSIM_COUNT_OF(words); i++)
        assert_string_equal(texts.items[i], words[i]);
    assert_ok(podsim_h5_load_string(file, "/word", &arena, &text, &err));
    assert_string_equal(text, words[1]);
    assert_ok(podsim_h5_get_string(file, "/weights", "unit", &arena, &text, &err));
    assert_string_equal(text, "kg");
    assert_ok(podsim_h5_list(file, "a/", &arena, &texts, &err));
    assert_int_equal(texts.count, 2);
    assert_string_equal(texts.items[0], "/a/b/halves");
    assert_string_equal(texts.items[1], "/a/brain");
    assert_true(podsim_h5_has(file, "/a/b"));
    assert_false(podsim_h5_has(file, "/no/such/thing"));
    assert_false(podsim_h5_has(file, "/count/below"));
    podsim_arena_release(arena);
    podsim_h5_close(file);
}

static void wrong_requests_name_the_file_and_dataset(void **state) {
    (void)state;
    podsim_h5_file *file = open_written(write_samples);
    double values[4];
    assert_refused(podsim_h5_read_real(file, "x", values, &err),
                   "file.h5: no dataset 'x'; it has /a/b/halves, /a/brain");
    assert_refused(podsim_h5_read_real(file, "a", values, &err), "'a' is a group");
    assert_refused(podsim_h5_read_real(file, "word", values, &err), "'word' holds text");
    assert_refused(podsim_h5_read_real(file, "weights", values, &err), "shape [2]; expected []");
    assert_refused(podsim_h5_read(file, "pairs", PODSIM_FLOAT64, PODSIM_H5_SHAPE(2), values, &err),
                   "holds complex numbers");
    assert_refused(
        podsim_h5_read_rows(file, "weights", (podsim_range){1, 3}, PODSIM_FLOAT64, values, &err),
        "at least 3 rows");
    podsim_h5_close(file);
    assert_refused(podsim_h5_open("absent.h5", &file, &err), "absent.h5: cannot read");
    assert_refused(podsim_h5_open(".", &file, &err), "is a folder");
}

/* Each value is its own offset. The pieces do not line up with the chunks. */
static podsim_status write_streams(podsim_h5_writer *writer, void *context, podsim_error *error) {
    (void)context, (void)error;
    static int32_t piece[PIECE_ROWS * COLUMNS];
    podsim_h5_declare(writer, "/x", PODSIM_INT32, PODSIM_H5_SHAPE(ROWS, COLUMNS), NULL, "x");
    podsim_h5_declare(writer, "/y", PODSIM_FLOAT64, PODSIM_H5_SHAPE(ROWS, COLUMNS), NULL, "y");
    for (int32_t row = 0; row < ROWS; row += PIECE_ROWS) {
        for (int32_t i = 0; i < PIECE_ROWS * COLUMNS; i++) piece[i] = row * COLUMNS + i;
        podsim_range rows = {row, PODSIM_MIN(row + PIECE_ROWS, ROWS)};
        podsim_h5_write_rows(writer, "/x", rows, PODSIM_INT32, piece);
        podsim_h5_write_rows(writer, "/y", rows, PODSIM_INT32, piece);
    }
    return PODSIM_OK;
}

static void streams_come_back_in_other_pieces(void **state) {
    (void)state;
    podsim_h5_file *file = open_written(write_streams);
    static int64_t piece[ROWS * COLUMNS];
    for (int64_t part = 0; part < 6; part++) {
        podsim_range rows = podsim_share(ROWS, 3, part / 2);
        assert_ok(podsim_h5_read_rows(file, part % 2 ? "x" : "y", rows, PODSIM_INT64, piece, &err));
        for (int64_t i = 0; i < podsim_range_length(rows) * COLUMNS; i++)
            assert_int_equal(piece[i], rows.begin * COLUMNS + i);
    }
    podsim_h5_close(file);
}

static off_t file_bytes(const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts.st_size;
}

static void equal_calls_give_equal_bytes(void **state) {
    (void)state;
    static char bytes[2][1 << 16];
    for (int i = 0; i < 2; i++) {
        if (i) sleep(1); /* HDF5's time stamps count seconds. */
        podsim_h5_close(open_written(write_samples));
        int descriptor = open("file.h5", O_RDONLY);
        assert_int_equal(read(descriptor, bytes[i], sizeof bytes[i]), file_bytes("file.h5"));
        close(descriptor);
    }
    assert_memory_equal(bytes[0], bytes[1], sizeof bytes[0]);
}

static void damage_is_found(void **state) {
    (void)state;
    podsim_h5_close(open_written(write_streams));
    off_t bytes = file_bytes("file.h5");
    int descriptor = open("file.h5", O_WRONLY);
    assert_int_equal(pwrite(descriptor, "?", 1, bytes / 2), 1);
    podsim_h5_file *file;
    assert_ok(podsim_h5_open("file.h5", &file, &err));
    assert_int_equal(podsim_h5_verify(file, &err), PODSIM_EIO);
    assert_non_null(strstr(err.message, "' is damaged"));
    podsim_h5_close(file);
    assert_int_equal(ftruncate(descriptor, bytes - 1), 0);
    close(descriptor);
    assert_int_equal(podsim_h5_open("file.h5", &file, &err), PODSIM_EIO);
    assert_non_null(strstr(err.message, "file.h5 is cut short"));
}

/* HDF5 itself crashes or hangs on some of these bytes. */
static void no_byte_of_the_text_heap_is_trusted(void **state) {
    (void)state;
    podsim_h5_close(open_written(write_samples));
    static char bytes[1 << 16];
    int descriptor = open("file.h5", O_RDWR);
    const char *heap = memmem(bytes, (size_t)read(descriptor, bytes, sizeof bytes), "GCOL", 4);
    assert_non_null(heap);
    int refused = 0;
    for (off_t at = heap - bytes; at < heap - bytes + 320; at++) {
        assert_int_equal(pwrite(descriptor, &(char){(char)~bytes[at]}, 1, at), 1);
        podsim_h5_file *file;
        podsim_arena arena = {0};
        const char *unit;
        assert_ok(podsim_h5_open("file.h5", &file, &err));
        refused +=
            podsim_h5_get_string(file, "/weights", "unit", &arena, &unit, &err) == PODSIM_EIO;
        podsim_arena_release(arena);
        podsim_h5_close(file);
        assert_int_equal(pwrite(descriptor, &bytes[at], 1, at), 1);
    }
    close(descriptor);
    assert_true(refused > 0);
}

static void a_disk_may_fill_at_any_point(void **state) {
    (void)state;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    podsim_h5_content_fn *const contents[] = {write_samples, write_streams};
    for (size_t i = 0; i < PODSIM_COUNT_OF(contents); i++) {
        podsim_h5_close(open_written(contents[i]));
        rlim_t needed = (rlim_t)file_bytes("file.h5");
        for (rlim_t tenths = 0; tenths <= 10; tenths++) {
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){(needed - 1) * tenths / 10, usual.rlim_max});
            podsim_status status = podsim_h5_write_file("f", "shown.h5", contents[i], NULL, &err);
            setrlimit(RLIMIT_FSIZE, &usual);
            assert_int_equal(status, PODSIM_EIO);
            assert_string_equal(err.message, "shown.h5: cannot write: File too large");
        }
    }
}

static podsim_status write_twice(podsim_h5_writer *writer, void *calls, podsim_error *error) {
    (void)error;
    ++*(int *)calls;
    for (int i = 0; i < 2; i++) podsim_h5_write_int(writer, "/same", i, NULL, "twice");
    return PODSIM_OK;
}

static void the_first_failure_is_reported(void **state) {
    (void)state;
    int calls = 0;
    assert_int_equal(podsim_h5_write_file("f", "f", write_twice, &calls, &err), PODSIM_EIO);
    assert_non_null(strstr(err.message, "f: cannot write '/same'"));
    assert_int_equal(podsim_h5_write_file("no/f", "f", write_twice, &calls, &err), PODSIM_EIO);
    assert_non_null(strstr(err.message, "No such file"));
    assert_int_equal(calls, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(numbers_come_back),
        scratch_test(texts_and_names_come_back),
        scratch_test(wrong_requests_name_the_file_and_dataset),
        scratch_test(streams_come_back_in_other_pieces),
        scratch_test(equal_calls_give_equal_bytes),
        scratch_test(damage_is_found),
        scratch_test(no_byte_of_the_text_heap_is_trusted),
        scratch_test(a_disk_may_fill_at_any_point),
        scratch_test(the_first_failure_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
