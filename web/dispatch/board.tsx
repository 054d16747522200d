import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { DispatchState } from '../../client/index.ts';
import { Drawer } from '../drawer.tsx';
import { SearchBox } from '../panels/search-box.tsx';
import { Brand, Notice } from '../ui/blocks.tsx';
import { Dialog } from '../ui/dialogs.tsx';
import { formatTime, plural } from '../ui/format.ts';
import { useUnits } from '../ui/units.ts';
import { FleetMap } from './fleet-map.tsx';
import { linesOf, summaryOf } from './lines.ts';
import { Lines } from './list.tsx';
import { chosenIn, matching, roundsOf } from './rounds.ts';

/** Every courier and open trip, in a list and on a map. A search narrows both. */
export function Board({ status, couriers, trips, serverTime, expiresAt }: DispatchState & { serverTime: number }) {
  const [query, setQuery] = useState('');
  const [chosenId, setChosenId] = useState<string>();
  const [listedIds, setListedIds] = useState<string[]>();
  const [raised, raise] = useState(false);
  const units = useUnits();
  const all = useMemo(() => roundsOf(couriers, trips), [couriers, trips]);
  const rounds = useMemo(() => matching(all, query), [all, query]);
  const lines = useMemo(() => linesOf(rounds, serverTime, units), [rounds, serverTime, units]);
  const chosen = chosenIn(rounds, chosenId);
  const listed = listedIds && rounds.filter(({ id }) => listedIds.includes(id));
  const { totals, alerts } = summaryOf(couriers.length, trips);
  const isLive = status === 'live';

  // A choice ends with its trip, or when a search leaves it out.
  useLayoutEffect(() => {
    if (!chosen) setChosenId(undefined);
  }, [chosenId, chosen === undefined]);

  function choose(id?: string) {
    setChosenId(id);
    setListedIds(undefined);
    if (id) raise(false);
  }

  function chooseFirstMatch() {
    const [round] = rounds;
    const [only, ...others] = round?.trips ?? [];
    if (round) choose(only && !others.length ? only.session_id : round.id);
    return round !== undefined;
  }

  return (
    <main class="app dispatch" data-panel="short">
      <header>
        <Brand name="Dispatch" />
        <span class="status" role="status" data-tone={isLive ? 'good' : 'warning'}>
          {isLive ? 'Live' : 'Reconnecting'}
        </span>
      </header>
      <Drawer tall={false} raised={raised} onRaise={raise}>
        <div class="panel">
          <section class="section nearby">
            <div class="toolbar">
              <div class="text">
                <h2>{alerts}</h2>
                <small>{totals}</small>
              </div>
              <SearchBox
                label="Search couriers and trips"
                query={query}
                onQuery={setQuery}
                onEnter={chooseFirstMatch}
              />
            </div>
            <Lines label="Couriers and trips" lines={lines} chosenId={chosenId} onChoose={choose} />
            {all.length === 0 && (
              <Notice icon="parcel" title="No couriers or trips" text="They show here as soon as there are any." />
            )}
            {all.length > 0 && rounds.length === 0 && (
              <p class="hint lead" role="status">
                No courier or trip matches “{query.trim()}”.
              </p>
            )}
            {expiresAt && <p class="hint lead">This link works until {formatTime(expiresAt, serverTime)}.</p>}
            {!isLive && (
              <p class="hint banner">
                The connection is lost. This is how things stood at {formatTime(serverTime, serverTime)}.
              </p>
            )}
          </section>
        </div>
      </Drawer>
      <FleetMap
        rounds={rounds}
        chosen={chosen}
        subject={chosen ? `chosen ${chosenId}` : `matching ${query.trim()}`}
        isLive={isLive}
        onChoose={choose}
        onList={setListedIds}
      />
      {listed && (
        <Dialog title={`${plural(listed.length, 'courier')} here`} onClose={() => setListedIds(undefined)}>
          <Lines label="Couriers here" lines={linesOf(listed, serverTime, units)} onChoose={choose} />
        </Dialog>
      )}
    </main>
  );
}
