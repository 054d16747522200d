import { useState } from 'preact/hooks';
import { isSure } from '../state/audiences.ts';
import { serverNow } from '../state/clock.ts';
import { useMe } from '../state/me.ts';
import { Section, Titled } from '../ui/blocks.tsx';
import { Button, Choices, NumberSelect, Switch } from '../ui/controls.tsx';
import { Confirm } from '../ui/dialogs.tsx';
import { AREA_WIDTH, formatDuration, formatTime, localUnits } from '../ui/format.ts';
import { useSettling } from '../ui/steady.ts';
import { useUnits } from '../ui/units.ts';
import { AccountSettings } from './account.tsx';
import { Audiences } from './audiences.tsx';
import { Alerts } from './reminders.tsx';
import { ScheduleSetting } from './schedule.tsx';

const PAUSE_HOURS = [1, 8, 24];
const LAST_SEEN_SECONDS = [0, 900, 3600, 8 * 3600, 24 * 3600];

const UNIT_NAMES = { km: 'Kilometres', mi: 'Miles' };
const DISTANCE_ACCURACY = { km: '1 km', mi: 'half a mile' };

const LINKS_ONLY = { label: 'Links only', hint: 'No friend, but anyone with a link of yours' };
const CIRCLES_ONLY = { label: 'Circles only', hint: 'No friend, but the circles that you share with' };
const CIRCLES_AND_LINKS = {
  label: 'Circles and links',
  hint: 'No friend, but your circles and anyone with a link of yours',
};

function Pause() {
  const { session, settings, changeSettings, isPaused } = useMe();
  // "Resume" takes the place of the button that was just tapped.
  useSettling(isPaused);
  const pause = (hours: number) =>
    changeSettings({ paused_until: Math.round(serverNow(session) / 1000) + hours * 3600 });
  return (
    <div class="row">
      <Titled title={isPaused ? 'Paused' : 'Pause'}>
        {isPaused ? `Until ${formatTime(settings.paused_until ?? 0)}` : 'Friends, circles and links'}
      </Titled>
      <div class="buttons">
        {isPaused ? (
          <Button onClick={() => changeSettings({ paused_until: null })}>Resume</Button>
        ) : (
          PAUSE_HOURS.map((hours) => (
            <Button key={hours} label={`Pause for ${hours} h`} onClick={() => pause(hours)}>
              {hours} h
            </Button>
          ))
        )}
      </div>
    </div>
  );
}

function LastSeen() {
  const { settings, changeSettings } = useMe();
  return (
    <div>
      <div class="row">
        <Titled title="Last seen">Friends keep your last position after you go offline</Titled>
        <NumberSelect
          label="Last seen"
          value={settings.last_seen_seconds}
          options={LAST_SEEN_SECONDS}
          format={(seconds) => (seconds ? `For ${formatDuration(seconds)}` : 'Off')}
          onChange={(last_seen_seconds) => changeSettings({ last_seen_seconds })}
        />
      </div>
      <p class="hint remark">
        With this on, friends can tell hiding from being offline: you stay on their map when you go offline, but vanish
        at once when you hide.
      </p>
    </div>
  );
}

function ThisDevice() {
  const { source, choose, hasMarker } = useMe().position;
  return (
    <Section
      title="This device"
      hint={source === 'none' ? 'This device only watches.' : 'This device reports where you are.'}
    >
      <div class="card">
        <Switch
          label="Use this device's location"
          hint="Turning it off stops this device alone. Your other devices and trackers go on"
          checked={source === 'browser'}
          onChange={(on) => choose(on ? 'browser' : 'none')}
        />
        {hasMarker && (
          <Switch
            label="Use the demo marker"
            hint="A made-up place, which you drag on the map"
            checked={source === 'marker'}
            onChange={(on) => choose(on ? 'marker' : 'none')}
          />
        )}
      </div>
    </Section>
  );
}

function UnitsSetting() {
  const { settings, changeSettings } = useMe();
  const local = UNIT_NAMES[localUnits(navigator.language)];
  return (
    <Choices
      legend="Distances"
      value={settings.units ?? 'local'}
      onChange={(chosen) => changeSettings({ units: chosen === 'local' ? null : chosen })}
      options={[
        { value: 'local', label: 'Automatic', hint: `${local}, by your browser's language` },
        { value: 'km', label: UNIT_NAMES.km, hint: 'Metres when close' },
        { value: 'mi', label: UNIT_NAMES.mi, hint: 'Feet when close' },
      ]}
    />
  );
}

export function SettingsPanel() {
  const me = useMe();
  const { settings, changeSettings, stopEverything, hasLinks, sharesWithCircle } = me;
  // "Nobody" must not look chosen while a link or a circle still shows me, or may do so.
  const others = hasLinks ? (sharesWithCircle ? CIRCLES_AND_LINKS : LINKS_ONLY) : sharesWithCircle && CIRCLES_ONLY;
  const isOthersOnly = settings.mode === 'off' && others;
  const mode = settings.mode === 'off' && !isSure(me) ? undefined : settings.mode;
  const [isStopping, setStopping] = useState(false);
  const units = useUnits();
  return (
    <>
      <Audiences onStop={() => setStopping(true)} />
      <Choices
        legend="Share with"
        value={isOthersOnly ? 'others' : mode}
        onChange={(to) => (to === 'off' ? setStopping(true) : to !== 'others' && changeSettings({ mode: to }))}
        options={[
          { value: 'friends', label: 'All friends', hint: 'Everyone whom you have accepted' },
          { value: 'close_friends', label: 'Close friends', hint: 'Only those you marked in Friends' },
          ...(isOthersOnly ? [{ value: 'others' as const, ...others }] : []),
          {
            value: 'off',
            label: 'Nobody',
            hint: 'Deletes your position, ends your links and hides you from your circles',
          },
        ]}
      />
      {isStopping && (
        <Confirm
          title="Share with nobody?"
          action="Stop sharing"
          onConfirm={stopEverything}
          onClose={() => setStopping(false)}
        >
          Your position is deleted, your links end for good, and your circles stop seeing you until you share with each
          again. To keep your links, pause instead.
        </Confirm>
      )}
      <Choices
        legend="What friends see"
        value={settings.precision}
        onChange={(precision) => changeSettings({ precision })}
        options={[
          { value: 'exact', label: 'Exact position', hint: 'A pin on their map' },
          { value: 'approximate', label: 'Rough area', hint: `An area about ${AREA_WIDTH[units]} across` },
          {
            value: 'distance_only',
            label: 'Distance only',
            hint: `No pin, but it can place you to about ${DISTANCE_ACCURACY[units]}`,
          },
        ]}
      />
      <Section title="When">
        <div class="card">
          <Pause />
          <ScheduleSetting />
          <LastSeen />
        </div>
      </Section>
      <ThisDevice />
      <Alerts />
      <UnitsSetting />
      <AccountSettings />
    </>
  );
}
