import pytest
from pydantic import ValidationError

from svrlab.config.data import DataConfig


def test_marks_may_be_given_as_words():
    config = DataConfig(separator="tab", decimal="comma")
    assert (config.separator, config.decimal) == ("\t", ",")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"path": "a.csv", "sklearn": "iris"}, "Keep one source"),
        ({"values": {"x": [1, 2], "y": [1]}}, "one length"),
        ({"encoding": "base64"}, "unknown encoding"),
        ({"separator": "::"}, "one character"),
        ({"features": []}, "is empty"),
        ({"levels": {"day": ["Sun", "Sun"]}}, "once"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        DataConfig(**settings)
