/* From a file's bytes to HLO text, or to a message that says what the file is instead. */
#include <iconv.h>

#include <zlib.h>

#include "sim/hlo/read/advice.h"
#include "sim/hlo/read/parse.h"
#include "sim/hlo/read/scan.h"
#include "sim/text/file.h"

enum { GZIP_WINDOW = 16 + MAX_WBITS };

static podsim_file_buffer empty_buffer(const char *path) {
    return (podsim_file_buffer){path, PODSIM_HLO_MAX_BYTES,
                                .limited = "a module's text; dump it without large constants, or "
                                           "roll its layers into a jax.lax.scan"};
}

static bool starts_with(const podsim_file_buffer *b, const char *mark) {
    return b->length >= strlen(mark) && memcmp(b->bytes, mark, strlen(mark)) == 0;
}

static podsim_status gunzip(const podsim_file_buffer *packed, podsim_file_buffer *out,
                            podsim_error *err) {
    podsim_status status = PODSIM_OK;
    z_stream stream = {.next_in = (Bytef *)packed->bytes, .avail_in = (uInt)packed->length};
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK) return PODSIM_OUT_OF_MEMORY(err);
    for (int code = Z_OK; code != Z_STREAM_END || stream.avail_in > 0;) {
        if (code == Z_STREAM_END) inflateReset(&stream); /* Another member follows. */
        PODSIM_CHECK(podsim_file_buffer_reserve(out, 0, err));
        stream.next_out = (Bytef *)out->bytes + out->length;
        stream.avail_out = (uInt)(out->capacity - out->length);
        code = inflate(&stream, Z_NO_FLUSH);
        out->length = out->capacity - stream.avail_out;
        PODSIM_REQUIRE(code == Z_OK || code == Z_STREAM_END, err, PODSIM_EINPUT,
                       "%s: its gzip data is %s; copy or compress the file again", packed->path,
                       code == Z_BUF_ERROR ? "truncated" : "damaged");
    }
done:
    inflateEnd(&stream);
    return status;
}

/* PowerShell's `>` writes UTF-16. */
static podsim_status to_utf8(const podsim_file_buffer *wide, podsim_file_buffer *out,
                             podsim_error *err) {
    PODSIM_TRY(podsim_file_buffer_reserve(out, wide->length / 2 * 3, err));
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    char *from = wide->bytes, *to = out->bytes;
    size_t left = wide->length, room = out->capacity;
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &left, &to, &room);
        iconv_close(converter);
    }
    out->length = out->capacity - room;
    if (left == 0) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: cannot read it as UTF-16; save it as UTF-8",
                       wide->path);
}

typedef podsim_status decoder(const podsim_file_buffer *from, podsim_file_buffer *out,
                              podsim_error *err);

static podsim_status decode(decoder *how, podsim_file_buffer *b, podsim_error *err) {
    podsim_file_buffer out = empty_buffer(b->path);
    podsim_status status = how(b, &out, err);
    free(b->bytes);
    *b = out;
    return status;
}

/* For text that does not start as HLO does. */
static podsim_status refuse_other(const podsim_hlo_module *module, const char *at,
                                  podsim_error *err) {
    const char *what = "this is not HLO text, which starts with 'HloModule'";
    if (!*at)
        what = "the file is empty";
    else if (strstr(at, "stablehlo.") || strstr(at, "mhlo.") || strstr(at, "func.func"))
        what = "this is StableHLO, as lowered.as_text() gives, and podsim reads partitioned HLO";
    return PODSIM_HLO_REFUSE(module, at, err, "%s; " PODSIM_HLO_RECIPE, what);
}

static podsim_status parse_text(podsim_hlo_module *module, podsim_error *err) {
    podsim_hlo_scanner s = {module, module->text, err};
    podsim_hlo_accept_text(&s, "\xEF\xBB\xBF");
    bool is_hlo = podsim_hlo_accept_text(&s, "HloModule");
    const char *nul = memchr(module->text, '\0', module->text_bytes);
    if (is_hlo && nul)
        return PODSIM_HLO_REFUSE(module, nul, err,
                                 "a zero byte: the file is damaged; copy or dump it again");
    if (is_hlo) return podsim_hlo_parse(module, s.at, err);
    bool is_binary = nul != NULL;
    for (const char *c = s.at; *c && c < s.at + 256; c++)
        is_binary |= (uint8_t)*c < ' ' && !strchr("\t\r\n", *c);
    if (!is_binary) return refuse_other(module, s.at, err);
    return PODSIM_HLO_REFUSE(module, module->text, err,
                             "this is a binary file, such as an HloProto or MLIR bytecode, and "
                             "podsim reads HLO text; " PODSIM_HLO_RECIPE);
}

/* Takes the buffer. `status` is that of filling it. */
static podsim_status create(podsim_file_buffer b, podsim_status status, podsim_hlo_module **out,
                            podsim_error *err) {
    podsim_hlo_module *module = NULL;
    *out = NULL;
    PODSIM_CHECK(status);
    if (starts_with(&b, "\x1F\x8B")) PODSIM_CHECK(decode(gunzip, &b, err));
    if (starts_with(&b, "\xFF\xFE") || starts_with(&b, "\xFE\xFF"))
        PODSIM_CHECK(decode(to_utf8, &b, err));
    module = calloc(1, sizeof *module);
    PODSIM_CHECK(module && (module->path = strdup(b.path)) ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    b.bytes[b.length] = '\0';
    module->text = b.bytes;
    module->text_bytes = b.length;
    b.bytes = NULL;
    PODSIM_CHECK(parse_text(module, err));
    *out = module;
done:
    free(b.bytes);
    if (status) podsim_hlo_destroy(module);
    return status;
}

podsim_status podsim_hlo_read(const char *path, podsim_hlo_module **out, podsim_error *err) {
    podsim_file_buffer b = empty_buffer(path);
    podsim_status status = podsim_file_buffer_load(&b, err);
    return create(b, status, out, err);
}

podsim_status podsim_hlo_read_bytes(const char *path, const void *bytes, size_t length,
                                    podsim_hlo_module **out, podsim_error *err) {
    podsim_file_buffer b = empty_buffer(path);
    podsim_status status = podsim_file_buffer_reserve(&b, length, err);
    if (!status && length) memcpy(b.bytes, bytes, b.length = length);
    return create(b, status, out, err);
}

podsim_status podsim_hlo_compress(const podsim_hlo_module *module, void **bytes, size_t *length,
                                  podsim_error *err) {
    enum { MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (Bytef *)module->text, .avail_in = (uInt)module->text_bytes};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return PODSIM_OUT_OF_MEMORY(err);
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
    *bytes = stream.next_out = malloc(stream.avail_out);
    if (*bytes) deflate(&stream, Z_FINISH); /* With that much room, it cannot fail. */
    *length = stream.total_out;
    deflateEnd(&stream);
    return *bytes ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}
