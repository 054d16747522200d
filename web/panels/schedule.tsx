import { useState } from 'preact/hooks';
import type { Schedule } from '../../client/index.ts';
import { useMe } from '../state/me.ts';
import { Titled } from '../ui/blocks.tsx';
import { Button, Field, Form, IconButton, type ReadField } from '../ui/controls.tsx';
import { ConfirmButton } from '../ui/dialogs.tsx';
import { explain, Problem } from '../ui/errors.ts';
import { useSettling } from '../ui/steady.ts';

type Hours = Schedule['windows'][number];

const DAYS: Hours['days'] = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const MAX_WINDOWS = 28;
const OFFICE_HOURS: Hours = { days: DAYS.slice(0, 5), from: '09:00', to: '17:00' };

const dayName = (day: string) => day.charAt(0).toUpperCase() + day.slice(1);

/** A time field has no 24:00, so the end of a day is entered as 00:00. */
const asEntered = (hours: Hours) => ({ ...hours, to: hours.to === '24:00' ? '00:00' : hours.to });
const asSaved = (hours: Hours) => ({ ...hours, to: hours.to === '00:00' ? '24:00' : hours.to });

function HoursFields({ hours, onChange }: { hours: Hours; onChange(hours?: Hours): void }) {
  const toggle = (day: string) => DAYS.filter((each) => hours.days.includes(each) !== (each === day));
  const time = (end: 'from' | 'to', label: string) => (
    <Field
      label={label}
      type="time"
      required
      value={hours[end]}
      onInput={(event) => onChange({ ...hours, [end]: event.currentTarget.value })}
    />
  );
  return (
    <fieldset class="form" aria-label="Hours">
      <div class="days">
        {DAYS.map((day) => (
          <label key={day}>
            <input
              type="checkbox"
              class="unseen"
              checked={hours.days.includes(day)}
              onChange={() => onChange({ ...hours, days: toggle(day) })}
            />
            {dayName(day)}
          </label>
        ))}
      </div>
      <div class="fields">
        {time('from', 'From')}
        {time('to', 'To')}
        <IconButton icon="close" label="Remove these hours" onClick={() => onChange()} />
      </div>
    </fieldset>
  );
}

function Editor({ schedule, onDone }: { schedule: Schedule | null; onDone(): void }) {
  const { changeSettings } = useMe();
  const [windows, setWindows] = useState(schedule?.windows.map(asEntered) ?? [OFFICE_HOURS]);
  const timeZone = schedule?.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  useSettling(String(windows.length));

  async function save(field: ReadField) {
    if (!windows.length || windows.some(({ days }) => !days.length))
      throw new Problem('Choose at least one day for each set of hours.');
    const saved = windows.map(asSaved);
    if (saved.some(({ from, to }) => from === to)) throw new Problem('Hours must start and end at different times.');
    // The summary shows "New York" where the zone's name has "New_York".
    await changeSettings({ schedule: { time_zone: field('zone').replaceAll(' ', '_'), windows: saved } }).catch(
      explain({ invalid_request: 'Choose a time zone from the list, such as Europe/Paris.' }),
    );
    onDone();
  }

  return (
    <div class="padded">
      <Form submit="Save schedule" onSubmit={save}>
        {windows.map((hours, index) => (
          <HoursFields
            key={index}
            hours={hours}
            onChange={(changed) => setWindows(changed ? windows.with(index, changed) : windows.toSpliced(index, 1))}
          />
        ))}
        <p class="hint">Hours that end before they start run past midnight. Links and circles ignore these hours.</p>
        <Field label="Time zone" name="zone" required list="time-zones" defaultValue={timeZone} />
        <datalist id="time-zones">
          {Intl.supportedValuesOf('timeZone').map((zone) => (
            <option key={zone} value={zone} />
          ))}
        </datalist>
        <div class="buttons">
          {windows.length < MAX_WINDOWS && (
            <Button onClick={() => setWindows([...windows, OFFICE_HOURS])}>Add hours</Button>
          )}
          {schedule && (
            <ConfirmButton
              quiet
              action="Share at all hours"
              title="Remove your schedule?"
              onConfirm={() => changeSettings({ schedule: null }).then(onDone)}
            >
              Your hours are deleted, and no longer limit when you are seen.
            </ConfirmButton>
          )}
        </div>
      </Form>
    </div>
  );
}

function summarize({ windows, time_zone }: Schedule): string {
  const hours = windows.map(({ days, from, to }) => `${days.map(dayName).join(' ')} ${from}–${to}`);
  return hours.length ? `${hours.join('; ')}, ${time_zone.replaceAll('_', ' ')} time` : 'Never';
}

export function ScheduleSetting() {
  const { schedule } = useMe().settings;
  const [editing, setEditing] = useState(false);
  useSettling(editing);
  return (
    <>
      <div class="row">
        <Titled title="Schedule">{schedule ? summarize(schedule) : 'At all hours'}</Titled>
        <Button label={editing ? undefined : 'Edit schedule'} onClick={() => setEditing(!editing)}>
          {editing ? 'Cancel' : 'Edit'}
        </Button>
      </div>
      {editing && <Editor schedule={schedule} onDone={() => setEditing(false)} />}
    </>
  );
}
