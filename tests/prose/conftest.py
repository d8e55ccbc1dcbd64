import pytest

from prose.document import Document, Passage
from prose.helper import Helper, Options
from prose.library import Library


class Script:
    """A model that replies by a function of the last message, and remembers its prompts."""

    def __init__(self, reply):
        self.reply = reply
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        assert self.reply is not None, f"the model was not to be asked: {prompt.messages[-1]}"
        return self.reply(prompt.messages[-1]["content"]) if callable(self.reply) else self.reply

    @property
    def asked(self):
        return [prompt.messages[-1]["content"] for prompt in self.prompts]


@pytest.fixture
def script():
    return lambda reply=None: Script(reply)


@pytest.fixture
def document():
    """Makes a document of paragraphs. One that starts with # is a heading."""

    def make(*paragraphs, name="doc/report.md"):
        passages, section = [], ""
        for number, text in enumerate(paragraphs, 1):
            kind = "heading" if text.startswith("#") else "text"
            text = text.lstrip("# ")
            section = text if kind == "heading" else section
            passages.append(Passage(text=text, place=f"paragraph {number}", section=section, kind=kind))
        return Document(name=name, passages=passages)

    return make


@pytest.fixture
def helper():
    def make(documents, ask=None, embed=None, **options):
        documents = documents if isinstance(documents, list) else [documents]
        return Helper(Library(documents, embed), ask or Script(None), Options(**options))

    return make
