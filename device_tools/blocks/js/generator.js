// The code generator that libraries fill, for any language. It notes which block wrote what.
"use strict";
{
  const ROOTS = ["arduino_global", "arduino_setup", "arduino_loop"];
  const DROPS_ITS_CODE = "arduino_global";

  // It is reported before it is thrown, since a library may catch it and go on without the block.
  class BlockFailure extends Error {}

  // Blockly tries count, count2, count3 and so on from the start for each loop.
  class Names extends Blockly.Names {
    #uses = new Map();

    reset() {
      super.reset();
      this.#uses.clear();
    }
    getDistinctName(name, type) {
      const use = (this.#uses.get(name) ?? 0) + 1;
      this.#uses.set(name, use);
      return super.getDistinctName(use > 1 ? name + use : name, type);
    }
  }

  // A trace is what one block wrote: { block, code, isValue, chains }. `chains` has a list of traces for
  // each input that it asked for. A piece is one entry of a section: { code, trace }.
  lexHost.Generator = class extends Blockly.CodeGenerator {
    #running = [];
    #writers = new Map();

    // `sections` maps each method, such as addSetup, to its key in `codeDict`.
    constructor(name, { sections, orders, reservedWords, commentMark }) {
      super(name);
      this.lex = { sections: Object.values(sections), commentMark, problems: [], pieces: [] };
      this.addReservedWords(reservedWords);
      for (const [key, order] of Object.entries(orders)) this[`ORDER_${key}`] = order;
      for (const [method, section] of Object.entries(sections)) {
        this[method] = (tag, code, overwrite = false) => {
          const kept = this.codeDict[section][tag];
          if (!overwrite && kept !== undefined) return this.#noteRefused(code, kept);
          this.codeDict[section][tag] = code;
          this.#writers.set(`${section} ${tag}`, this.#running.at(-1));
        };
      }
      this.#empty();
    }

    #empty() {
      this.codeDict = Object.fromEntries(this.lex.sections.map((name) => [name, Object.create(null)]));
      this.#writers.clear();
    }

    init(workspace) {
      super.init(workspace);
      this.#empty();
      this.nameDB_ = new Names(this.RESERVED_WORDS_);
      this.nameDB_.setVariableMap(workspace.getVariableMap());
      this.nameDB_.populateVariables(workspace);
      this.nameDB_.populateProcedures(workspace);
      this.isInitialized = true;
    }

    // The section's entries in order. Call it in the order of the program's text.
    takeSection(section) {
      const pieces = Object.entries(this.codeDict[section])
        .map(([tag, code]) => ({ code: String(code ?? ""), trace: this.#writers.get(`${section} ${tag}`) }))
        .filter(({ code }) => code.trim());
      for (const piece of pieces) this.lex.pieces.push(piece);
      return pieces.map(({ code }) => code.replace(/\n+$/, ""));
    }

    // Blockly's own follows a chain by recursion.
    blockToCode(first, thisOnly = false) {
      const chain = [];
      const caller = this.#running.at(-1);
      let order;
      for (let block = first; block; block = thisOnly ? null : block.getNextBlock()) {
        if (!block.isEnabled()) continue;
        const trace = { block, code: "", isValue: false, chains: [] };
        order = this.#generate(trace);
        chain.push(trace);
      }
      caller?.chains.push(chain);
      if (!caller || caller.block.type === DROPS_ITS_CODE) this.#noteDropped(chain);
      const code = chain.map((trace) => trace.code).join("");
      return chain.at(-1)?.isValue ? [code, order] : code;
    }

    #generate(trace) {
      const { block } = trace;
      const generate = this.forBlock[block.type];
      this.#running.push(trace);
      try {
        if (typeof generate !== "function") throw Error(`it has no ${this.name_} generator`);
        const result = generate.call(block, block, this);
        trace.isValue = Array.isArray(result);
        const code = trace.isValue ? result[0] : result;
        if (code === undefined && block.getParent()) throw Error("its generator gave no code");
        if (trace.isValue && !block.outputConnection) throw Error("its generator gave a value");
        if (!trace.isValue && code && block.outputConnection?.isConnected()) {
          throw Error("its generator gave a statement");
        }
        trace.code = String(code ?? "");
        if (block.type === "text") {
          trace.code = lexHost.literalOf(block, trace.code, (text) => this.#report(block, text, false));
        }
        if (trace.code && !block.outputConnection) trace.code = this.#comment(block) + trace.code;
        return trace.isValue ? result[1] : undefined;
      } catch (error) {
        if (error instanceof BlockFailure) throw error;
        const remedy = `Check its inputs, or update ${lexHost.ownerOf(block.type)}`;
        this.#report(block, `it gives no code: ${error?.message ?? error}. ${remedy}`, true);
        throw new BlockFailure();
      } finally {
        this.#running.pop();
      }
    }

    // A backslash at the end of a C comment would take the next statement into it.
    #comment(block) {
      const lines = block.getCommentText()?.toWellFormed().replaceAll("\0", " ").split(/\r\n?|\n/) ?? [];
      return lines.map((line) => `${this.lex.commentMark} ${line.replace(/[\\\s]+$/, "")}\n`).join("");
    }

    #noteDropped(chain) {
      const lost = chain.find(({ block, code }) => code.trim() && !ROOTS.includes(block.type));
      if (lost) this.#report(lost.block, "it is outside setup, loop and any function, so it never runs", false);
    }

    // The first code for a tag wins, which loses the body of a second handler for the same thing.
    #noteRefused(code, kept) {
      const trace = this.#running.at(-1);
      const bodies = (trace?.chains ?? []).filter(([first]) => first && !first.isValue);
      const lines = bodies.flat().map((each) => each.code.trim().split("\n")[0]);
      if (lines.some((line) => String(code).includes(line) && !String(kept).includes(line))) {
        const problem = "an earlier block defines the same thing, so it would not run";
        this.#report(trace.block, `${problem}. Move its statements into that block`, true);
      }
    }

    #report(block, text, isError) {
      this.lex.problems.push({ block: lexHost.placeOf(block), text, is_error: isError });
    }

    // One pass over the workspace. Its code is null if a block failed.
    lexPass(workspace) {
      Object.assign(this.lex, { problems: [], pieces: [] });
      try {
        return String(this.workspaceToCode(workspace));
      } catch (error) {
        if (!(error instanceof BlockFailure)) this.#report(null, `the generator failed: ${error}`, true);
        return null;
      }
    }

    // The text of a field, of a variable's name, or of whatever is in an input.
    getValue(block, name, kind = "") {
      if (kind === "field_variable") return this.nameDB_.getName(block.getFieldValue(name), "VARIABLE");
      if (!kind.startsWith("input_")) return block.getFieldValue(name);
      if (block.getInputTargetBlock(name)?.outputConnection) {
        return this.valueToCode(block, name, this.ORDER_ATOMIC);
      }
      return this.statementToCode(block, name).trimStart();
    }

    // An index from an input, counted from 0, with `delta` added and then perhaps negated.
    getAdjusted(block, name, delta = 0, negate = false) {
      const base = block.workspace.options.oneBasedIndex ? 1 : 0;
      const index = this.valueToCode(block, name, this.ORDER_ATOMIC) || String(base);
      const shift = delta - base;
      if (Blockly.utils.string.isNumber(index)) return String((Number(index) + shift) * (negate ? -1 : 1));
      const shifted = shift ? `(${index} ${shift < 0 ? "-" : "+"} ${Math.abs(shift)})` : index;
      return negate ? `(-${shifted})` : shifted;
    }

    quote_(text) {
      return lexHost.quote(text);
    }
  };

  let code;

  // Says whether the code differs from the last pass's. A pass that fails may still teach the next.
  lexHost.generatePass = () => {
    const before = code;
    lexHost.resetChance();
    code = lexHost.generator.lexPass(lexHost.workspace);
    return code !== before;
  };

  lexHost.result = () => {
    const { pieces, problems } = lexHost.generator.lex;
    const spans = code === null ? [] : lexHost.mapSource(code, pieces);
    problems.push(...[...lexHost.errors].map((text) => ({ block: null, text, is_error: true })));
    return { code, spans, problems, macros: lexHost.macros(), warnings: [...lexHost.warnings] };
  };
}
