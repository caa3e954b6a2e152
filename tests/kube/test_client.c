#include "kube/client.h"

#include "base/scripted_server.h"
#include "kube/kubeconfig_text.h"

#define REPLY_401 "HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n"

static RvKubeClient *connect_to(const Server *server)
{
    g_autofree char *cluster = g_strdup_printf("server: '%s/prefix/'", server->url);

    return rv_kube_client_new(load_fields(cluster, "", NULL));
}

static void note_status(const RvKubeReply *reply, void *data)
{
    g_assert_no_error(reply->error);
    *(int *)data = reply->status;
}

static RvKubeCall *start(RvKubeClient *client, int *status)
{
    return rv_kube_get(client,
                       &(RvKubeRequest){.path = "/api", .on_done = note_status, .data = status});
}

static int get(RvKubeClient *client)
{
    int status = 0;

    start(client, &status);
    RUN_UNTIL(status);
    return status;
}

static void test_401_is_sent_once_more(void)
{
    g_autoptr(Server) server = SERVER_NEW(REPLY_401, REPLY_OK, REPLY_401, REPLY_401, REPLY_OK);
    g_autoptr(RvKubeClient) client = connect_to(server);

    g_assert_cmpint(get(client), ==, 200);
    g_assert_cmpint(get(client), ==, 401);
    g_assert_cmpuint(server->request_count, ==, 4);
}

static void test_path_prefix(void)
{
    g_autoptr(Server) server = SERVER_NEW(REPLY_OK);
    g_autoptr(RvKubeClient) client = connect_to(server);

    get(client);
    g_assert_true(g_str_has_prefix(server->heard->str, "GET /prefix/api HTTP"));
}

static void test_cancel(void)
{
    g_autoptr(Server) server = SERVER_NEW(REPLY_OK, REPLY_OK);
    g_autoptr(RvKubeClient) client = connect_to(server);
    int status = 0;
    RvKubeCall *sent = start(client, &status);

    rv_kube_call_cancel(start(client, &status));
    RUN_UNTIL(server->request_count);
    rv_kube_call_cancel(sent);
    g_assert_cmpint(get(client), ==, 200);
    g_assert_cmpuint(server->request_count, ==, 2);
    g_assert_cmpint(status, ==, 0);
}

static char *reply_dated(RvTime time)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(time);

    return g_date_time_format(
        date, "HTTP/1.1 200 OK\r\nDate: %a, %d %b %Y %T GMT\r\nContent-Length: 0\r\n\r\n");
}

static void test_clock_follows_the_server(void)
{
    RvTime began = rv_time_now();
    g_autofree char *ahead = reply_dated(began + RV_HOUR);
    g_autofree char *right = reply_dated(began);
    g_autoptr(Server) server = SERVER_NEW(ahead, right);
    g_autoptr(RvKubeClient) client = connect_to(server);

    get(client);
    g_assert_cmpint(ABS(rv_kube_client_now(client) - rv_time_now() - RV_HOUR), <=,
                    2 + rv_time_now() - began);
    get(client);
    g_assert_cmpint(ABS(rv_kube_client_now(client) - rv_time_now()), <=, 1 + rv_time_now() - began);
}

static void test_late_reading_is_no_skew(void)
{
    g_autofree char *right = reply_dated(rv_time_now());
    g_autoptr(Server) server = SERVER_NEW(right);
    g_autoptr(RvKubeClient) client = connect_to(server);
    int status = 0;

    start(client, &status);
    RUN_UNTIL(server->request_count);
    g_usleep((gulong)3 * G_USEC_PER_SEC);
    RUN_UNTIL(status);
    g_assert_cmpint(ABS(rv_kube_client_now(client) - rv_time_now()), <=, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/client/401-is-sent-once-more", test_401_is_sent_once_more);
    g_test_add_func("/client/path-prefix", test_path_prefix);
    g_test_add_func("/client/cancel", test_cancel);
    g_test_add_func("/client/clock-follows-the-server", test_clock_follows_the_server);
    g_test_add_func("/client/late-reading-is-no-skew", test_late_reading_is_no_skew);
    return g_test_run();
}
