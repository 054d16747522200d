import { render } from 'preact';
import type { DemoUser } from '../client/demo-users.ts';
import { createClient, getConfig, type PublicConfig } from '../client/index.ts';
import { HOME_URL } from './address.ts';
import { Home } from './home.tsx';
import { endingPushOnSignOut, resumePush } from './push/subscription.ts';
import type { Account, Visit } from './sign-in/account.ts';
import { chooseDemoUser, demoAccount, findDemoIssuer } from './sign-in/demo.ts';
import { forgetErasure } from './sign-in/farewell.ts';
import { DemoPicker, NoSignIn, SignInScreen } from './sign-in/screens.tsx';
import { fetchNotingTime } from './state/clock.ts';
import { Notice, Splash } from './ui/blocks.tsx';
import { Button } from './ui/controls.tsx';
import { messageOf } from './ui/errors.ts';
import { useLoaded } from './ui/hooks.ts';
import { Toasts } from './ui/toasts.tsx';

const Failure = ({ text, retry, account }: { text: string; retry(): unknown; account?: Account }) => (
  <Splash>
    <Notice icon="alert" title="That didn't load" text={text} />
    <Button tone="primary" onClick={retry}>
      Try again
    </Button>
    {account && <Button onClick={account.signOut}>Sign out</Button>}
  </Splash>
);

async function homeScreen(config: PublicConfig, signedIn: Account, retry: () => unknown) {
  const client = createClient({
    url: HOME_URL,
    websocketUrl: config.websocket_url,
    token: signedIn.token,
    fetch: fetchNotingTime,
  });
  const account = endingPushOnSignOut(signedIn);
  forgetErasure();
  try {
    const [user, settings, hasZones, circles] = await Promise.all([
      client.getUser(),
      client.getSettings(),
      // Zones are asked for now so that no tab comes late and moves the others. In doubt, the tab shows.
      client.hasZones().catch(() => true),
      // Circles decide which tab opens first.
      client.listCircles().catch(() => undefined),
    ]);
    // The next start tries again.
    resumePush(client, user.user_id, config.web_push_key).catch(() => {});
    return <Home {...{ config, account, client, user, settings, hasZones, circles }} />;
  } catch (error) {
    return <Failure text={messageOf(error)} retry={retry} account={account} />;
  }
}

async function firstScreen(visit: Visit) {
  const restart = () => visit.restart();
  const config = await getConfig({ url: HOME_URL });
  const { sign_in } = config;
  if (sign_in.client_id) {
    const oidc = await (await import('./sign-in/oidc.ts')).openOidc(sign_in, sign_in.client_id, visit);
    return oidc.account ? homeScreen(config, oidc.account, restart) : <SignInScreen {...oidc} />;
  }

  const demo = await findDemoIssuer(sign_in.issuer);
  if (!demo) return <NoSignIn />;
  const account = demoAccount(demo, visit);
  const pick = (user: DemoUser) => {
    chooseDemoUser(user);
    restart();
  };
  return account ? homeScreen(config, account, restart) : <DemoPicker users={demo.users} onPick={pick} />;
}

function Page({ visit, signingOut }: { visit: Visit; signingOut?: Promise<unknown> }) {
  const screen = useLoaded(async () => {
    await signingOut;
    return firstScreen(visit);
  });
  const waiting = (
    <Splash>
      <p class="lead">{signingOut ? 'Signing out…' : 'Loading…'}</p>
    </Splash>
  );
  return (
    <>
      {screen.error ? <Failure text={screen.error} retry={() => visit.restart()} /> : (screen.value ?? waiting)}
      <Toasts />
    </>
  );
}

let visits = 0;

function start(signingOut?: Promise<unknown>) {
  const over = new AbortController();
  const visit: Visit = {
    signal: over.signal,
    restart(next) {
      if (over.signal.aborted) return;
      over.abort();
      start(next);
    },
  };
  render(<Page key={++visits} visit={visit} signingOut={signingOut} />, document.body);
}

start();
