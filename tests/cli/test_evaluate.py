from knn_studio.__main__ import launch


def test_without_k_it_recommends_one(cli, pets):
    result = cli.json("evaluate", pets)
    assert (result["recommended"], result["method"], result["total"]) == (True, "leave-one-out", 8)
    assert sum(row[at] for at, row in enumerate(result["confusion"])) == result["correct"]
    assert result["accuracy"] == cli.json("evaluate", pets, "-k", result["k"])["accuracy"]


def test_the_table_and_a_sample(cli, pets):
    assert "62.50%, 5 of 8" in cli.text("evaluate", pets, "-k", 1)
    assert "random sample of 3 of 8" in cli.text("evaluate", pets, "--sample", 3)


def test_too_large_a_k_gets_one_line(cli, pets):
    assert "7 possible neighbors" in cli.error("evaluate", pets, "-k", 8)


def test_a_long_run_is_announced(pets, capsys, monkeypatch):
    monkeypatch.setattr("knn_studio.cli.opening.NOTICE_SECONDS", 0)
    assert launch(["evaluate", str(pets)]) == 0
    assert "--sample" in capsys.readouterr().err
