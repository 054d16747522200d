import type { FunctionComponent, TargetedKeyboardEvent } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { CirclesPanel } from './circles/panel.tsx';
import { type CircleView, useCircleView } from './circles/view.ts';
import { Drawer } from './drawer.tsx';
import { FriendsMap } from './friends-map.tsx';
import { SelectionContext, useSelectionState } from './map/selection.ts';
import { ConnectionNotice } from './panels/connection.tsx';
import { FriendsPanel } from './panels/friends.tsx';
import { Invitation } from './panels/invitation.tsx';
import { NearbyPanel } from './panels/nearby.tsx';
import { SettingsPanel } from './panels/settings.tsx';
import { SharePanel } from './panels/share.tsx';
import { TrailPanel } from './panels/trail.tsx';
import { ZonesPanel } from './panels/zones.tsx';
import { describeSharing } from './state/audiences.ts';
import { type Me, MeContext, type SignedIn, useMeState } from './state/me.ts';
import { Brand } from './ui/blocks.tsx';
import { Icon, type IconName } from './ui/icons.tsx';

interface Tab {
  name: string;
  icon: IconName;
  Panel: FunctionComponent<{ circleView: CircleView; onOpenCircles(): void }>;
  /** On a phone, a panel with nothing on the map takes its place. */
  tall?: boolean;
  /** False on a stack that lacks what the tab is for. */
  isOffered?(me: Me): boolean;
}

const NEARBY: Tab = { name: 'Nearby', icon: 'radar', Panel: NearbyPanel };
const CIRCLES: Tab = { name: 'Circles', icon: 'home', Panel: ({ circleView }) => <CirclesPanel view={circleView} /> };
const SETTINGS: Tab = { name: 'Settings', icon: 'sliders', Panel: SettingsPanel, tall: true };
const TABS: Tab[] = [
  NEARBY,
  CIRCLES,
  { name: 'Friends', icon: 'people', Panel: FriendsPanel, tall: true },
  { name: 'Share', icon: 'link', Panel: SharePanel, tall: true },
  { name: 'Trail', icon: 'trail', Panel: TrailPanel, isOffered: ({ config }) => config.history_hours > 0 },
  {
    name: 'Zones',
    icon: 'zone',
    Panel: ZonesPanel,
    // A reservation outlasts its zone.
    isOffered: ({ hasZones, reservations }) => Boolean(hasZones.value || reservations.value?.length),
  },
  SETTINGS,
];

function Tabs(props: { tabs: Tab[]; open: Tab; requests: number; onOpen(tab: Tab): void }) {
  const { tabs, open, requests, onOpen } = props;

  function onKeyDown(event: TargetedKeyboardEvent<HTMLElement>) {
    const index = tabs.indexOf(open);
    const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    const tab = next === undefined ? undefined : tabs.at(next);
    if (!tab) return;
    event.preventDefault();
    onOpen(tab);
    document.getElementById(`tab-${tab.name}`)?.focus();
  }

  return (
    <div class="tabs" role="tablist" onKeyDown={onKeyDown}>
      {tabs.map((tab) => (
        <button
          key={tab.name}
          id={`tab-${tab.name}`}
          type="button"
          role="tab"
          aria-selected={tab === open}
          tabIndex={tab === open ? 0 : -1}
          onClick={() => onOpen(tab)}
        >
          <Icon name={tab.icon} />
          <span class="tab-name">{tab.name}</span>
          {tab.Panel === FriendsPanel && requests > 0 && <span class="count">{requests}</span>}
        </button>
      ))}
    </div>
  );
}

/** Someone who doesn't share with friends has nothing to see under Nearby. */
function firstTab({ account, user, circles, settings }: SignedIn): Tab {
  // A stack's owners, and those whom they invite, get accounts with an email address and no name.
  const isNewToFamily = !account.isDemo && user.name === user.user_id;
  return !settings.enabled && (circles?.length || isNewToFamily) ? CIRCLES : NEARBY;
}

export function Home(signedIn: SignedIn) {
  const me = useMeState(signedIn);
  const [chosen, setOpen] = useState(firstTab(signedIn));
  const [raised, raise] = useState(false);
  const selection = useSelectionState(chosen === CIRCLES ? me.everyone : me.nearby.friends);
  const circleView = useCircleView(me, () => openTab(CIRCLES));
  const tabs = TABS.filter((tab) => tab.isOffered?.(me) ?? true);
  const open = tabs.includes(chosen) ? chosen : NEARBY;
  // A tab that has gone must not take over if it comes back.
  useLayoutEffect(() => {
    if (open !== chosen) setOpen(open);
  });
  const isTall = open === CIRCLES ? circleView.isTall : Boolean(open.tall);
  const [sharing, tone] = describeSharing(me);

  function openTab(tab: Tab) {
    setOpen(tab);
    raise(false);
  }

  function showAudiences() {
    openTab(SETTINGS);
    document.querySelector('.panel')?.scrollTo({ top: 0 });
  }

  return (
    <MeContext.Provider value={me}>
      <main class="app" data-panel={isTall ? 'tall' : 'short'}>
        <header>
          <Brand />
          <button type="button" class="status" title="Who can see you now" data-tone={tone} onClick={showAudiences}>
            <span aria-live="polite">{sharing}</span>
          </button>
        </header>
        <Tabs tabs={tabs} open={open} requests={me.friends.value?.incoming.length ?? 0} onOpen={openTab} />
        <SelectionContext.Provider value={selection}>
          <Drawer tall={isTall} raised={raised} onRaise={raise}>
            <div key={open.name} class="panel" role="tabpanel" aria-labelledby={`tab-${open.name}`}>
              <ConnectionNotice />
              <open.Panel circleView={circleView} onOpenCircles={() => openTab(CIRCLES)} />
            </div>
          </Drawer>
          <FriendsMap />
        </SelectionContext.Provider>
      </main>
      <Invitation />
    </MeContext.Provider>
  );
}
