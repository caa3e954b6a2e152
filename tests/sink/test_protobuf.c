#include "sink/protobuf.h"

static void test_a_cut_answer_has_no_field(void)
{
    g_autoptr(GString) message = g_string_new(NULL);

    rv_proto_fixed64(message, 1, 7);
    rv_proto_varint(message, 300, UINT64_MAX);
    rv_proto_string(message, 2, "text");
    g_assert_cmpuint(rv_proto_find((RvProtoValue){0, message->str, message->len}, 2).length, ==, 4);
    for (size_t length = 0; length < message->len; length++) {
        g_autofree char *start = g_memdup2(message->str, length);

        g_assert_null(rv_proto_find((RvProtoValue){0, start, length}, 2).bytes);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/protobuf/a-cut-answer-has-no-field", test_a_cut_answer_has_no_field);
    return g_test_run();
}
