/** Controls whose values live in the URL. */
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { addressWith, navigate } from "./router.tsx";

interface FilterProps {
  query: URLSearchParams;
  name: string;
  label: string;
}

export function Choice(props: FilterProps & { unset: string; options: (string | [string, string])[] }): JSX.Element {
  const { query, name, label, unset } = props;
  const value = query.get(name) ?? "";
  const options = new Map(props.options.map((option) => (typeof option === "string" ? [option, option] : option)));
  if (value && !options.has(value)) options.set(value, value);
  return (
    <select
      aria-label={label}
      class={value ? "set" : ""}
      value={value}
      onChange={({ currentTarget }) => navigate(addressWith({ [name]: currentTarget.value }))}
    >
      <option value="">{unset}</option>
      {[...options].map(([key, text]) => (
        <option key={key} value={key}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** `isEager` filters at each key. Otherwise it waits for Enter, since half a selector is an error. */
export function Search(props: FilterProps & { placeholder: string; isEager?: boolean }): JSX.Element {
  const { query, name, label, placeholder, isEager } = props;
  const applied = query.get(name) ?? "";
  const box = useRef<HTMLInputElement>(null);
  // The address changes with each key, but `query` only some time later. Writing that back would lose the keys between.
  useLayoutEffect(() => {
    const latest = new URLSearchParams(location.search).get(name) ?? "";
    if (box.current && box.current.value !== latest) box.current.value = latest;
  }, [applied, name]);
  const apply = (value: string): void =>
    navigate(addressWith({ [name]: value }), { typing: isEager ? name : undefined });
  return (
    <input
      ref={box}
      type="search"
      aria-label={label}
      placeholder={placeholder}
      spellcheck={false}
      class={applied ? "set" : ""}
      onInput={({ currentTarget: { value } }) => (isEager || value === "") && apply(value)}
      onChange={({ currentTarget: { value } }) => isEager || apply(value)}
    />
  );
}

export function NameAndNamespace({ query, namespaces }: { query: URLSearchParams; namespaces: string[] }): JSX.Element {
  return (
    <>
      <Search query={query} name="name" label="Name" placeholder="Find by name" isEager />
      <Choice query={query} name="namespace" label="Namespace" unset="Any namespace" options={namespaces} />
    </>
  );
}
