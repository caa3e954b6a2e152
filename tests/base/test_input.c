#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/input.h"
#include "base/scratch.h"

#define NO_LIMIT ((size_t)-1)

typedef struct {
    const char *name, *encoding;
    bool marked;
    int gzip_members;
} Form;

static const Form forms[] = {
    {"/input/form/utf-8", "UTF-8", false, 0},
    {"/input/form/utf-8-marked", "UTF-8", true, 0},
    {"/input/form/utf-16le", "UTF-16LE", true, 0},
    {"/input/form/utf-16be", "UTF-16BE", true, 0},
    {"/input/form/gzip", "UTF-8", false, 1},
    {"/input/form/gzip-concatenated", "UTF-8", false, 7},
    {"/input/form/gzip-of-utf-16", "UTF-16LE", true, 7},
};

static const char *file_with(const char *bytes, size_t length)
{
    scratch_enter();
    g_assert_true(g_file_set_contents("input", bytes, (gssize)length, NULL));
    return "input";
}

static const char *gzip_file_with(const char *bytes, size_t length, size_t members)
{
    const char *path = file_with("", 0);

    for (size_t i = 0; i < members; i++) {
        size_t from = length * i / members, to = length * (i + 1) / members;
        gzFile file = gzopen(path, "ab");

        g_assert_cmpuint(gzfwrite(bytes + from, 1, to - from, file), ==, to - from);
        g_assert_cmpint(gzclose(file), ==, Z_OK);
    }
    return path;
}

/* Several buffers' worth, in characters of every length. */
static GString *long_text(void)
{
    static const char *const pieces[] = {"a", "\n", "é", "日", "😀"};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    GString *text = g_string_new(NULL);

    while (text->len < 600000)
        g_string_append(text, pieces[g_rand_int(dice) % G_N_ELEMENTS(pieces)]);
    return text;
}

/* Reads in pieces of changing size, up to the end or a fault. */
static GString *read_all(const char *path, GError **error)
{
    g_autoptr(RvInput) input = rv_input_open(path, NULL);
    GString *text = g_string_new(NULL);
    char buffer[256];
    size_t length = 0;

    g_assert_nonnull(input);
    for (size_t i = 0; rv_input_read(input, buffer, 16 + i % 241, &length, error) && length; i++)
        g_string_append_len(text, buffer, (gssize)length);
    return text;
}

static void assert_refused(const char *path, size_t limit, const char *cause)
{
    g_autofree char *message = g_strconcat(path, ": ", cause, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = rv_input_slurp(path, limit, &error);

    g_assert_null(text);
    g_assert_error(error, RV_ERROR, RV_ERROR_INPUT);
    g_assert_cmpstr(error->message, ==, message);
}

static void test_unreadable(void)
{
    assert_refused("no/such/file", NO_LIMIT, "No such file or directory");
    assert_refused(".", NO_LIMIT, "Is a directory");
}

static void test_limit_counts_unpacked_bytes(void)
{
    g_autofree char *spaces = g_strnfill(1000, ' ');
    const char *path = gzip_file_with(spaces, 1000, 1);
    g_autoptr(GString) text = rv_input_slurp(path, 1000, NULL);

    g_assert_cmpstr(text->str, ==, spaces);
    assert_refused(path, 999, "is larger than the limit of 999 bytes");
}

static void test_damaged_utf16(void)
{
    static const char lone_surrogate[] = "\xff\xfe-\0\x00\xdc-\0";
    const char *path = file_with(lone_surrogate, sizeof lone_surrogate - 1);

    assert_refused(path, NO_LIMIT, "the UTF-16 text is damaged");
}

static void test_wrong_checksum(void)
{
    g_autoptr(GString) text = long_text();
    const char *path = gzip_file_with(text->str, text->len, 1);
    g_autofree char *packed = NULL;
    size_t length = 0;

    g_assert_true(g_file_get_contents(path, &packed, &length, NULL));
    packed[length - 8] ^= 1;
    g_assert_true(g_file_set_contents(path, packed, (gssize)length, NULL));
    assert_refused(path, NO_LIMIT, "the gzip data is damaged");
}

static void test_cut_gzip_gives_what_came_before(void)
{
    g_autoptr(GString) text = long_text();
    const char *path = gzip_file_with(text->str, text->len, 1);

    g_assert_no_errno(truncate(path, 20000));

    g_autoptr(GError) error = NULL;
    g_autoptr(GString) start = read_all(path, &error);

    g_assert_error(error, RV_ERROR, RV_ERROR_INPUT);
    g_assert_true(g_str_has_suffix(error->message, ": the gzip data is cut short"));
    g_assert_cmpuint(start->len, >, 20000);
    g_assert_true(g_str_has_prefix(text->str, start->str));
}

static void test_form(const void *data)
{
    const Form *form = data;
    g_autoptr(GString) text = long_text();
    g_autofree char *marked = g_strconcat(form->marked ? "\xef\xbb\xbf" : "", text->str, NULL);
    size_t length = 0;
    g_autofree char *bytes = g_convert(marked, -1, form->encoding, "UTF-8", NULL, &length, NULL);
    const char *path = form->gzip_members
                           ? gzip_file_with(bytes, length, (size_t)form->gzip_members)
                           : file_with(bytes, length);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) result = read_all(path, &error);

    g_assert_no_error(error);
    g_assert_true(g_string_equal(result, text));
}

static void test_shorter_than_a_mark(void)
{
    static const char *const texts[] = {"", "\x1f", "\xef\xbb"};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *path = file_with(texts[i], strlen(texts[i]));
        g_autoptr(GString) text = rv_input_slurp(path, NO_LIMIT, NULL);

        g_assert_cmpstr(text->str, ==, texts[i]);
    }
}

static void test_pipe_gives_what_is_there(void)
{
    int ends[2];
    char buffer[64];
    size_t length = 0;

    g_assert_no_errno(pipe(ends));
    g_assert_no_errno(dup2(ends[0], STDIN_FILENO));
    close(ends[0]);
    g_assert_cmpint(write(ends[1], "first", 5), ==, 5);

    g_autoptr(RvInput) input = rv_input_open("-", NULL);

    g_assert_cmpstr(rv_input_name(input), ==, "stdin");
    g_assert_false(rv_input_would_wait(input));
    g_assert_true(rv_input_read(input, buffer, sizeof buffer, &length, NULL));
    g_assert_cmpuint(length, ==, 5);
    g_assert_true(rv_input_would_wait(input));
    close(ends[1]);
    g_assert_true(rv_input_read(input, buffer, sizeof buffer, &length, NULL));
    g_assert_cmpuint(length, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/input/refuse/unreadable", test_unreadable);
    g_test_add_func("/input/refuse/over-the-limit", test_limit_counts_unpacked_bytes);
    g_test_add_func("/input/refuse/damaged-utf-16", test_damaged_utf16);
    g_test_add_func("/input/refuse/wrong-checksum", test_wrong_checksum);
    g_test_add_func("/input/refuse/cut-gzip", test_cut_gzip_gives_what_came_before);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        g_test_add_data_func(forms[i].name, &forms[i], test_form);
    g_test_add_func("/input/shorter-than-a-mark", test_shorter_than_a_mark);
    g_test_add_func("/input/pipe", test_pipe_gives_what_is_there);
    return g_test_run();
}
