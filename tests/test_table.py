import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wardsight import InputError
from wardsight.training.datasets.reading import read_samples

CLEAN = "file,label,subject,split,start,end\nv/a.mp4,cough,ann,train,62.5,64\nv/b.mp4,other,bob,test,,\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    (folder / "v").mkdir()
    for name in "ab":
        (folder / f"v/{name}.mp4").touch()

    def call(text):
        (folder / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_samples(folder)

    return call


def test_a_clean_table(read):
    first, second = read(CLEAN)
    assert (first.file.name, first.label, first.subject, first.test) == ("a.mp4", "cough", "ann", False)
    assert (first.span, first.around) == ((62.5, 64), (57.5, 69))
    assert (second.label, second.test, second.span) == ("other", True, None)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("62.5", "62,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "Ward clips, March\n\n" + CLEAN.replace("\n", "\n,,,,,\n"),
        CLEAN.replace("file,label", "File,LABEL").replace("cough", "Cough ").replace("test", "Test"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("62.5", "1:02.5").replace("64", "00:01:04"),
        CLEAN.replace("62.5", "6.25E+01"),
        CLEAN + CLEAN,
    ],
)
def test_tables_as_people_save_them(read, text):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("label", "class"), "columns file and label"),
        (CLEAN.replace("a.mp4", "c.mp4"), "line 2: no such file"),
        (CLEAN.replace("64", "60"), "not after the start"),
        (CLEAN.replace("64", ""), "the end '' is not a time"),
        (CLEAN.replace("62.5", "62,5"), "more cells than columns"),
        (CLEAN.replace("test", "tset"), "neither train nor test"),
        (CLEAN.replace("cough", ""), "the label column is empty"),
        (CLEAN.replace("cough", "cough\0"), "holds a control character"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("file,label\n", "no rows"),
    ],
)
def test_mistakes_are_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@given(st.integers(0, len(CLEAN)), st.integers(0, 5), st.text(max_size=5))
def test_damage_gives_samples_or_an_input_error(read, place, removed, added):
    with contextlib.suppress(InputError):
        assert all(sample.file.is_file() for sample in read(CLEAN[:place] + added + CLEAN[place + removed :]))


def test_a_test_span_is_never_read_as_a_training_span_s_surroundings(read):
    first, _ = read("file,label,split,start,end\nv/a.mp4,cough,train,1,3\nv/a.mp4,cough,test,4,6\n")
    assert first.around == (0, 4)


def test_other_columns_are_cohorts(read):
    [sample] = read("file,label, Ward  Name ,view,\nv/a.mp4,cough,North ,,\n")
    assert sample.cohorts == (("ward name", "north"),)


@pytest.mark.parametrize(("splits", "tested"), [("train val test", ["c"]), ("train val val", ["b", "c"])])
def test_validation_rows_are_scored_only_where_there_are_no_test_rows(splits, tested, tmp_path):
    rows = list(zip("abc", splits.split(), strict=True))
    for name, _ in rows:
        (tmp_path / name).touch()
    (tmp_path / "labels.csv").write_text("file,label,split\n" + "".join(f"{n},cough,{s}\n" for n, s in rows))
    samples = read_samples(tmp_path)
    assert [(each.file.name, each.test) for each in samples] == [("a", False), *((name, True) for name in tested)]


def test_a_person_is_one_person_however_their_accents_are_stored(tmp_path):
    for name in "ab":
        (tmp_path / name).touch()
    (tmp_path / "labels.csv").write_bytes("file,label,subject\na,cough,Zo\xeb\nb,cough,Zoe\u0308".encode())
    assert len({sample.subject for sample in read_samples(tmp_path)}) == 1


def test_every_bad_row_is_reported_at_once_with_all_its_faults(read):
    rows = "v/c.mp4,cough,,tset,,\nv/a.mp4,cough,,,1,2\nv/a.mp4,,,,3,2\nv/a.mp4,cough,,,1,5,2\n"
    with pytest.raises(InputError) as refusal:
        read(CLEAN + rows)
    first, second, third = (line.partition("labels.csv, ")[2] for line in str(refusal.value).splitlines())
    assert first.startswith("line 4: no such file") and first.endswith("neither train nor test")
    assert second == "line 6: the label column is empty; the end 2 is not after the start 3"
    assert third.startswith("line 7: more cells than columns")


def test_an_unclosed_quotation_mark_does_not_swallow_the_rows_below(read):
    with pytest.raises(InputError, match="line 2: a quotation mark is never closed"):
        read('file,label,note\nv/a.mp4,cough,"loud\nv/b.mp4,other,\n')


def test_a_box_and_a_clip_that_is_not_labelled_yet(read):
    table = "file,label,start,end,x1,y1,x2,y2\nv/a.mp4,cough,1,2,-3,10,50,90.5\nv/b.mp4,?\n"
    [sample] = read(table)
    assert (sample.box, sample.cohorts) == ((-3, 10, 50, 90.5), ())
    with pytest.raises(InputError, match="line 2: x1, y1, x2 and y2 are not"):
        read(table.replace("-3", "60"))


def test_a_file_is_found_however_its_accents_are_stored(tmp_path):
    (tmp_path / "\xe9.mp4").touch()
    (tmp_path / "labels.csv").write_bytes("file,label\ne\u0301.mp4,cough".encode())
    assert read_samples(tmp_path)[0].file.is_file()
