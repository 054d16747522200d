import { ErrorResponse, type User } from 'oidc-client-ts';
import type { PublicConfig } from '../../client/index.ts';
import { HOME_URL } from '../address.ts';
import { failWith } from '../ui/errors.ts';
import { nowSeconds } from '../ui/format.ts';
import { type Account, signedOut, type Visit } from './account.ts';
import { type Issuer, openIssuer, STAY_KEY } from './issuer.ts';
import { forgetUser, isSignedOutElsewhere, joinTabs } from './tabs.ts';

const RENEW_AHEAD_SECONDS = 60;
/** How long signing out waits for the issuer: to revoke the token, and then to show its logout page. */
const REVOKE_WAIT_MS = 1500;
const LOGOUT_WAIT_MS = 4000;

/** Set from a sign-out to the next sign-in, since the issuer's own session may have outlived it. */
const ASK_WHO_KEY = 'nearby-friends:ask-who';

const issuerIsAway = failWith('The sign-in service is out of reach. Check your connection, then try again.');
const wait = (milliseconds: number) => new Promise<undefined>((resolve) => setTimeout(resolve, milliseconds));

export interface OidcSignIn {
  account?: Account;
  /** Why the attempt that has just returned failed. */
  problem?: string;
  /** Unless `stay`, the tokens go when the tab is closed. */
  begin(stay: boolean): Promise<void>;
}

function accountOf(userId: string, issuer: Issuer, visit: Visit): Account {
  const { manager } = issuer;

  /** This user's tokens. If they are gone, or are now someone else's, the tab starts over. */
  function current(): User | undefined {
    if (visit.signal.aborted) return undefined;
    const user = issuer.storedUser();
    if (user?.profile.sub === userId && !isSignedOutElsewhere()) return user;
    issuer.clearTab();
    // The SDK may ask for a token in the middle of a render.
    queueMicrotask(visit.restart);
  }

  /** Removes the tokens if the issuer has ended the session. Any other failure may pass, so it is thrown. */
  async function renew(user: User): Promise<void> {
    try {
      if (user.refresh_token) return void (await manager.signinSilent());
    } catch (error) {
      if (!(error instanceof ErrorResponse && error.error === 'invalid_grant')) issuerIsAway(error);
    }
    // Another tab may have stored newer tokens meanwhile, and the refusal says nothing about those.
    const stored = current();
    if (stored && stored.refresh_token === user.refresh_token) await manager.removeUser();
  }

  async function token({ refresh }: { refresh: boolean }): Promise<string> {
    const seen = current();
    if (seen && (refresh || seen.profile.exp <= nowSeconds() + RENEW_AHEAD_SECONDS)) {
      // An issuer may take a refresh token only once, so calls and tabs take turns, and the later ones find it done.
      await navigator.locks.request('nearby-friends:renewal', async () => {
        if (current()?.id_token === seen.id_token) await renew(seen);
      });
    }
    const idToken = current()?.id_token;
    if (!idToken) throw signedOut();
    return idToken;
  }

  async function leaveIssuer(user: User, revoking: Promise<unknown>, tidying?: Promise<unknown>) {
    const finding = issuer.logoutUrl(user);
    await Promise.all([tidying, Promise.race([revoking, wait(REVOKE_WAIT_MS)])]);
    const url = await Promise.race([finding, wait(REVOKE_WAIT_MS)]);
    if (!url) return;
    location.assign(url);
    await wait(LOGOUT_WAIT_MS);
    // The page is still here, so the issuer hangs.
    window.stop();
  }

  function signOut(tidying?: Promise<unknown>) {
    const user = current();
    if (!user) return;
    localStorage.setItem(ASK_WHO_KEY, 'true');
    const revoking = Promise.all([issuer.clearTab(), issuer.clearBrowser()]);
    forgetUser(userId);
    visit.restart(leaveIssuer(user, revoking, tidying));
  }

  joinTabs(userId, current, visit.signal);
  return { token, signOut };
}

/** The code flow with PKCE. It finishes a sign-in if the page was opened by the issuer's redirect. */
export async function openOidc(settings: PublicConfig['sign_in'], clientId: string, visit: Visit): Promise<OidcSignIn> {
  const issuer = openIssuer(settings, clientId, visit);
  const { manager } = issuer;
  if (isSignedOutElsewhere()) issuer.clearTab();

  async function begin(stay: boolean) {
    if (stay) localStorage.setItem(STAY_KEY, 'true');
    // Without the flag no tab would find the tokens that the browser keeps, so they go with it.
    else if (localStorage.getItem(STAY_KEY)) issuer.clearBrowser();
    // Most issuers give a refresh token only for `offline_access`. Cognito always gives one, and refuses that scope.
    const { scopes_supported } = await manager.metadataService.getMetadata().catch(issuerIsAway);
    const scope = scopes_supported?.includes('offline_access') ? `${settings.scope} offline_access` : settings.scope;
    const prompt = localStorage.getItem(ASK_WHO_KEY) ? 'login' : undefined;
    await manager.signinRedirect({ scope, prompt, state: location.hash });
  }

  async function finish(): Promise<string | undefined> {
    const returnedTo = location.href;
    history.replaceState(null, '', HOME_URL);
    try {
      const { state } = await manager.signinRedirectCallback(returnedTo);
      localStorage.removeItem(ASK_WHO_KEY);
      history.replaceState(null, '', HOME_URL + String(state ?? ''));
    } catch (error) {
      const refusal = error instanceof ErrorResponse ? error : undefined;
      history.replaceState(null, '', HOME_URL + String(refusal?.state ?? ''));
      // Only a denial is described for the person. The issuer's other errors are for its operator.
      const reason = refusal?.error === 'access_denied' && refusal.error_description;
      return reason ? `Signing in failed: ${reason}` : "Signing in didn't finish. Try again.";
    }
  }

  const problem = new URLSearchParams(location.search).has('state') ? await finish() : undefined;
  const user = issuer.storedUser();
  return { account: user && accountOf(user.profile.sub, issuer, visit), problem, begin };
}
