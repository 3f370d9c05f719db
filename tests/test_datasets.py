from finetti.datasets import penguins


def test_the_penguins_have_their_published_counts():
    table = penguins()
    assert table.shape == (344, 8)
    assert dict(table.species.value_counts()) == {"Adelie": 152, "Gentoo": 124, "Chinstrap": 68}
    assert table.iloc[0].tolist() == ["Adelie", "Torgersen", 39.1, 18.7, 181, 3750, "male", 2007]
    assert table.sex.isna().sum() == 11
