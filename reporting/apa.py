"""Numbers and statistics as the APA's style prints them."""

import math

_MOST_DIGITS = 8


def decimal(value: float, digits: int = 2, *, is_bounded: bool = False) -> str:
    """Return a number with a true minus sign. One that cannot pass 1 has no leading zero."""
    text = format(value, f"z.{digits}f" if digits <= _MOST_DIGITS else "z.2e")
    if is_bounded and abs(value) < 1 and text.lstrip("-").startswith("0."):
        text = text.replace("0.", ".", 1)
    return text.replace("-", "−")


def digits_for(estimate: float, low: float, high: float) -> int:
    """Return the decimals that an estimate needs: two, or more if it and its interval are small."""
    size = max(0 if math.isnan(high - low) else (high - low) / 2, abs(estimate) / 10)
    size /= 5 if abs(estimate) < 0.1 and size < 0.05 else 1  # or all three would read 0.01
    return max(2, -math.floor(math.log10(size))) if size > 1e-12 else 2


def p_text(value: float) -> str:
    """Return a p-value as "p = .012" or "p < .001". One under .05 is never rounded up to it."""
    if not 0.001 <= value <= 0.999:
        return "p < .001" if value < 0.001 else "p > .999"
    return f"p = {decimal(0.049 if 0.049 < value < 0.05 else value, 3, is_bounded=True)}"


def t_text(statistic: float, df: float) -> str:
    """Return "t(31) = 2.10", or "z = 2.10" if the degrees of freedom are NaN or infinite."""
    name = f"t({_degrees(df)})" if math.isfinite(df) else "z"
    return f"{name} = {decimal(statistic)}"


def f_text(statistic: float, df1: float, df2: float) -> str:
    """Return "F(2, 43.7) = 35.43", or "χ²(2) = 70.86" if `df2` is NaN or infinite."""
    name = f"F({df1:g}, {_degrees(df2)})" if math.isfinite(df2) else f"χ²({df1:g})"
    return f"{name} = {decimal(statistic)}"


def _degrees(df: float) -> str:
    return f"{df:.1f}".removesuffix(".0")
