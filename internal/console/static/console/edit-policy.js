// The form's fields for where a schedule runs and how it behaves.

import { field, input, select } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { backendNames } from "../shared/format.js";

/** @import {Policy} from "./types.js" */
/** @typedef {Exclude<keyof Policy, "retry">} Setting */

/**
 * The controls write straight into the policy.
 * @param {Policy} policy
 * @param {() => void} moved called when the backend changes
 */
export function policyFields(policy, moved) {
  /** @param {Setting} name */
  const setter = (name) => (/** @type {string} */ value) => {
    policy[name] = value.trim() || undefined;
    if (name === "backend" || name === "sink_execution") moved();
  };
  /** @param {Setting} name @param {[string, string][]} options the default first */
  const choice = (name, options) => select(options, policy[name] ?? options[0][0], setter(name), { "data-field": name });
  /** @param {Setting} name @param {string} placeholder */
  const length = (name, placeholder) => input(policy[name], setter(name), { placeholder, "data-field": name });
  /** @param {"min_backoff" | "max_backoff"} name */
  const backoff = (name) => input(policy.retry?.[name], (text) => (policy.retry = { ...policy.retry, [name]: text.trim() || undefined }),
    { placeholder: "Default", "data-field": `retry.${name}` });
  const attempts = input(policy.retry?.attempts, (text) => (policy.retry = { ...policy.retry, attempts: text ? Number(text) : undefined }),
    { type: "number", min: 1, placeholder: "5", "data-field": "retry.attempts" });

  return {
    backend: [
      field("Backend", choice("backend", [["", "The server's default"], ...Object.entries(backendNames).filter(([name]) => name !== "device")])),
      field("Clock", choice("sink_execution", [["", "The backend's"], ["LOCAL", "Local: built-in only"], ["REMOTE", "Remote: the provider's"], ["HYBRID", "Hybrid: both, one run"]])),
    ],
    behaviour: h("div", { class: "fields thirds" },
      field("While an earlier run is going", choice("overlap", [["skip", "Skip the new one"], ["queue", "Queue it"], ["allow", "Run both"]])),
      field("After an outage, run", choice("catch_up", [["none", "The newest, if within the grace"], ["latest", "The newest, however late"], ["all", "All of them, in order"]])),
      field("Grace", length("grace", "5m, or 15m for a one-time schedule")),
      field("Attempts", attempts),
      field("First wait between attempts", backoff("min_backoff")),
      field("Longest wait", backoff("max_backoff")),
      field("A run ends", choice("completion", [["response", "With the webhook's reply"], ["callback", "When the hub reports back"]])),
      field("Time allowed for a report", length("run_timeout", "1h")),
      field("Spread delivery over", length("spread", "No spread"))),
  };
}
