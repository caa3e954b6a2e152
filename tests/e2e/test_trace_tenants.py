"""What a trace tells someone who may see only some namespaces."""

from sampled import DAY, import_nerc, metrics, series
from test_serve_cluster import LIST_PODS, reviewed, token_for  # noqa: F401


def test_a_jobs_trace_names_no_gap_of_another_namespace(reeve, cluster, reviewed):  # noqa: F811
    server, mine, theirs = reviewed
    later = metrics([series([DAY], "1", namespace=theirs)], day=1)
    import_nerc(reeve, later, args=["--cluster", "here", "-n", theirs])

    def told(namespace=""):
        token = token_for(cluster.api, [LIST_PODS], namespace or None)
        answer = server.get("/api/v1/trace?what=1", token=token)
        return answer.text + str(answer.headers)

    assert f"in namespace {theirs}" in told()
    assert theirs not in told(mine)
