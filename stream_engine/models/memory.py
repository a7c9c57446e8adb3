"""What the models together know of an athlete in one sport, and what a session adds."""

from msgspec import Struct, field

from stream_engine.models.bouts import BoutLesson, BoutMemory
from stream_engine.models.heart_rate import HeartRateLesson, HeartRateMemory


class Lesson(Struct, frozen=True):
    heart_rate: HeartRateLesson | None
    bouts: BoutLesson | None


class Memory(Struct, frozen=True):
    """The population's, by default."""

    sessions: int = 0
    heart_rate: HeartRateMemory = field(default_factory=HeartRateMemory)
    bouts: BoutMemory = field(default_factory=BoutMemory)

    def learn(self, lesson: Lesson) -> "Memory":
        return Memory(
            self.sessions + 1,
            self.heart_rate.learn(lesson.heart_rate) if lesson.heart_rate else self.heart_rate,
            self.bouts.learn(lesson.bouts) if lesson.bouts else self.bouts,
        )
