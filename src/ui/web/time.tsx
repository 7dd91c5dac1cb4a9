import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { DAY, formatDuration, HOUR, MINUTE, SECOND } from "../../api/time.ts";

export function useNow(): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), 5 * SECOND);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}

/** In the reader's own time zone. */
export function clockTime(time: number | string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
}

/** Today's times need no date. */
export function shortTime(time: number | string): string {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  const day = isToday ? {} : ({ month: "short", day: "numeric" } as const);
  return new Date(time).toLocaleString(undefined, { ...day, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}

export function lengthOf(duration: number): string {
  return duration < SECOND ? "<1s" : formatDuration(duration);
}

/** "5m ago", or for a deadline "in 5m" and then "now". */
export function When({ time, isDeadline }: { time: number | string; isDeadline?: boolean }): JSX.Element | null {
  const now = useNow();
  const date = new Date(time);
  if (!(date.getTime() > 0)) return null;
  const distance = isDeadline ? date.getTime() - now : now - date.getTime();
  const unit = distance >= DAY ? HOUR : distance >= MINUTE ? MINUTE : SECOND;
  const length = formatDuration(Math.floor(distance / unit) * unit);
  const [atOnce, apart] = isDeadline ? ["now", `in ${length}`] : ["just now", `${length} ago`];
  return (
    <time dateTime={date.toISOString()} title={clockTime(time)}>
      {distance < SECOND ? atOnce : apart}
    </time>
  );
}
