"""The message of one effort and its recovery."""

from typing import Annotated, Literal

from stream_engine.messages.base import Message, doc

BoutStatus = Literal["ok", "partial", "ramp", "too_short", "no_recovery", "poor_fit", "retracted"]


class Bout(Message, kw_only=True):
    """When a bout is found, as its fit changes, and once with `final` true."""

    bout: Annotated[int, doc("Its number in the session, from 1")]
    final: Annotated[bool, doc("Whether this is the last word on it")]
    status: Annotated[BoutStatus, doc("`partial` while it is under way")]
    start_s: Annotated[float, doc("Start of the window fitted")]
    end_s: Annotated[float, doc("End of the window fitted")]
    params: Annotated[
        dict[str, float] | None,
        doc("The dual-logistic curve's seven parameters; `null` unless `partial` or `ok`"),
    ]
    ci95: Annotated[dict[str, tuple[float, float]] | None, doc("A 95% interval for each")]
    rest_ms: Annotated[float | None, doc("The RR interval before the effort")] = None
    depth_ms: Annotated[float | None, doc("How far it fell from `rest_ms`")] = None
    onset_s: Annotated[float | None, doc("When the effort began to show")] = None
    trough_s: Annotated[
        float | None, doc("When the heart rate left its peak; `null` until it has")
    ] = None
    half_recovery_s: Annotated[
        float | None, doc("The time from `trough_s` to half of the recovery")
    ] = None
    recovered_s: Annotated[
        float | None, doc("When 90% of the recovery is done; a prediction, if after `end_s`")
    ] = None
    rmse_ms: Annotated[float | None, doc("The error of the curve against the clean beats")] = None
