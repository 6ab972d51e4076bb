from benchmarks.search.score import Answer, Query, fitted_threshold, table


def answer(first, score, *relevant, kind="k"):
    return Answer(Query(query="q", relevant=list(relevant), kind=kind), first, score)


def test_a_wrong_file_a_refused_right_one_and_an_answer_to_no_match_all_count_as_misses():
    answers = [
        answer("a", 0.9, "a", kind="repeat_incident"),
        answer("a", 0.1, "a", kind="repeat_incident"),
        answer("b", 0.9, "a"),
        answer(None, 0, "a"),
        answer("a", 0.9, kind="none"),
        answer("a", 0.1, kind="none"),
    ]
    rows = table({"ours": (answers, 0.5)}).splitlines()
    assert "| **All matchable** | 4 | 25.0% |" in rows
    assert "| **Hard** | 2 | 50.0% |" in rows
    assert "| **All no-match, refused** | 2 | 50.0% |" in rows


def test_a_right_file_counts_anywhere_among_those_shown():
    query = Query(query="q", relevant=["a"])
    assert [Answer(query, "b", 0, others).is_right(0) for others in (("c", "a"), ("c",))] == [True, False]


def test_the_fitted_threshold_refuses_nine_in_ten():
    answers = [answer("a", score) for score in range(10)]
    assert sum(each.is_right(fitted_threshold(answers)) for each in answers) == 9
