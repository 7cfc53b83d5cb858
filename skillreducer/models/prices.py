"""What a reply costs in dollars: at the user's price, or the one that genai-prices lists."""

from collections.abc import Callable

from skillreducer.models.seam import Reply

Price = Callable[[Reply], float]


def flat_price(input_dollars: float, output_dollars: float) -> Price:
    """Dollars for a million tokens each way, with no rate of its own for the prompt cache."""
    return lambda reply: (reply.input_tokens * input_dollars + reply.output_tokens * output_dollars) / 1e6


def listed_price(model: str, url: str) -> Price | None:
    """Look in the table that ships with genai-prices; nothing is downloaded."""
    import genai_prices

    def price(reply: Reply) -> float:
        usage = genai_prices.Usage(
            input_tokens=max(reply.input_tokens, reply.cache_read_tokens + reply.cache_write_tokens),
            output_tokens=reply.output_tokens,
            cache_read_tokens=reply.cache_read_tokens,
            cache_write_tokens=reply.cache_write_tokens,
        )
        return float(genai_prices.calc_price(usage, model, provider_api_url=url).total_price)

    try:
        # An entry without rates means "not listed", and must not pass for "free" under a cap.
        return price if price(Reply("", 1000, 1000)) else None
    except LookupError:
        return None


def estimated_dollars(price: Price, input_tokens: int, output_tokens: int) -> float:
    # Priced by the thousand: a whole run's tokens in one call would hit the long-prompt rates.
    return (price(Reply("", 1000, 0)) * input_tokens + price(Reply("", 0, 1000)) * output_tokens) / 1000
