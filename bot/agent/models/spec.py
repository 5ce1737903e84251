"""What the settings say of one model: where it is, what it costs, and what it can take."""

from dataclasses import dataclass, field

from tools.core.ids import fingerprint

# Seconds. A whole answer may take this many silences.
USUAL_SILENCE = 60.0
SILENCES_AN_ANSWER = 4
# On the safe side for most languages, and for JSON.
BYTES_A_TOKEN = 3.5


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float


@dataclass(frozen=True)
class ModelSpec:
    name: str
    # MODEL or SMALL_MODEL: the setting that holds the name, and with which the names of its other settings begin.
    setting: str = "MODEL"
    # The same for its address and key, since the small model can be on the chat model's server.
    server_setting: str = "MODEL"
    # An OpenAI-compatible server. None is Anthropic.
    url: str | None = None
    key: str | None = field(default=None, repr=False)
    is_local: bool = False
    # None leaves it to the built-in table.
    price: Price | None = None
    # In tokens. None leaves it to the provider, which refuses what is too long.
    context: int | None = None
    silence: float = USUAL_SILENCE
    pictures: bool = True
    pdfs: bool = True

    @property
    def is_claude(self) -> bool:
        """The product is made for these. Any other model has to prove what it can do."""
        return self.url is None and self.name.startswith("claude-")

    @property
    def server(self) -> str | None:
        """Tells servers apart where it is stored, without an address that may hold a secret."""
        return self.url and fingerprint(self.url)[:12]

    @property
    def deadline(self) -> float:
        return self.silence * SILENCES_AN_ANSWER

    @property
    def slowness(self) -> float:
        """How many times longer than usual a turn may take."""
        return max(self.silence / USUAL_SILENCE, 1)

    @property
    def key_setting(self) -> str:
        return f"{self.server_setting}_KEY" if self.url else "ANTHROPIC_API_KEY"

    @property
    def url_setting(self) -> str:
        return f"{self.server_setting}_URL" if self.url else "ANTHROPIC_BASE_URL"
