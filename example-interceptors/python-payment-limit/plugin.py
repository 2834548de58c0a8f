"""Limits what an agent may pay without asking a person: in one call, and over a session."""

import re
from dataclasses import dataclass
from decimal import Decimal

from hookcell_guest import (
    Context,
    Description,
    Interceptor,
    Need,
    Point,
    SettingsError,
    State,
    Verdict,
    export,
)

# `Decimal` would also take "1_000", "NaN" and other scripts' digits, where tools disagree.
PLAIN_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
POINTER = re.compile(r"(/([^/~]|~[01])*)+")
# With these bounds a total has at most 19 + 8 digits, within the 28 that `Decimal` adds exactly.
MAX_LIMIT = 10**18
MAX_DECIMALS = 8


@dataclass
class Limit:
    per_call: Decimal
    per_session: Decimal
    decimals: int = 2

    def __post_init__(self) -> None:
        if not 0 <= self.per_call <= self.per_session <= MAX_LIMIT:
            raise SettingsError("the limits must satisfy 0 <= per_call <= per_session <= 10^18")
        if not 0 <= self.decimals <= MAX_DECIMALS:
            raise SettingsError(f"`decimals` must be from 0 to {MAX_DECIMALS}")


@export
@dataclass
class PaymentLimit(Interceptor):
    tools: frozenset[str]
    limits: dict[str, Limit]
    amount: str = "/amount"
    currency: str = "/currency"
    default_currency: str | None = None

    def __post_init__(self) -> None:
        if not self.tools:
            raise SettingsError("`tools`: name at least one tool that pays")
        for code in self.limits:
            if code != code.upper():
                raise SettingsError(f"`limits`: write `{code}` in capitals")
        if self.default_currency is not None and self.default_currency not in self.limits:
            raise SettingsError("`default_currency`: name one of the currencies in `limits`")
        for key, pointer in (("amount", self.amount), ("currency", self.currency)):
            if not POINTER.fullmatch(pointer):
                raise SettingsError(f"`{key}`: give a JSON pointer, such as `/{key}`")

    def describe(self) -> Description:
        return Description(at=[Point.PRE_TOOL_CALL], needs=[Need.STATE])

    def intercept(self, context: Context) -> Verdict:
        if context.tool not in self.tools:
            return Verdict.allow()

        amount = positive_amount(context.get(f"/target{self.amount}", exact=True))
        if amount is None:
            advice = "Give the amount as a positive number, with no symbol or grouping."
            return Verdict.deny("invalid_amount", advice)
        currency = context.get(f"/target{self.currency}", self.default_currency)
        if not isinstance(currency, str) or not currency.isascii() or not currency:
            return Verdict.deny("invalid_currency", "Give the currency's code, such as USD.")
        currency = currency.upper()

        # Amounts are payload: they go to the approver, and never into the message.
        details = {"amount": str(amount), "currency": currency}
        limit = self.limits.get(currency)
        if limit is None:
            advice = "A payment in this currency needs approval."
            return Verdict.escalate("unknown_currency", advice, details=details)
        if -int(amount.as_tuple().exponent) > limit.decimals:
            advice = f"Give the amount with at most {limit.decimals} decimal places."
            return Verdict.deny("invalid_amount", advice)
        if amount > limit.per_call:
            details["limit"] = str(limit.per_call)
            advice = "A payment of this size needs approval."
            return Verdict.escalate("over_call_limit", advice, details=details)
        if not reserve(context.session_state, currency, amount, limit.per_session):
            details["limit"] = str(limit.per_session)
            advice = "This payment would pass the session's limit, so it needs approval."
            return Verdict.escalate("over_session_limit", advice, details=details)
        return Verdict.allow()


def positive_amount(value: object) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, int | Decimal | str):
        return None
    if isinstance(value, str) and not PLAIN_NUMBER.fullmatch(value):
        return None
    amount = Decimal(value)
    return amount if amount > 0 else None


def reserve(state: State, currency: str, amount: Decimal, limit: Decimal) -> bool:
    """Add to the total if it fits. Of overlapping calls, only one can take the last of it."""
    while True:
        spent = state.get(currency)
        total = Decimal(spent or 0) + amount
        if total > limit:
            return False
        if state.compare_and_swap(currency, spent, str(total)):
            return True
