// The parser's own class: recursive descent with one token in hand. Others include parser.hpp.
#pragma once

#include "lexer.hpp"
#include "parser.hpp"

#include <initializer_list>
#include <memory_resource>

namespace keyrail::script {

struct ParsedSource::Storage {
  Storage(std::string file, std::string text, uint32_t first_line)
      : source(std::move(file), std::move(text), first_line) {}

  Source source;
  std::pmr::monotonic_buffer_resource arena;
  Tree root;
};

class Parser {
 public:
  enum class Input { statements, archive_code, expression };

  Parser(ParsedSource::Storage& storage, Input input);
  Tree parse();

 private:
  /// One level of recursion, for as long as it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser);
    ~Nested() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  /// Where a node with any number of children begins: in the text, and in `pending_`.
  struct Mark {
    uint32_t begin;
    size_t first;
  };

  /// All that reading ahead changes.
  struct Bookmark {
    Lexer lexer;
    Token token;
    uint32_t previous_end;
  };

  struct Parameter {
    Syntax kind;
    Token name;
    Tree annotation = {};
    Tree default_value = {};
  };

  struct Quoting;

  // Tokens and nodes, in parser.cpp.
  bool at(std::string_view spelling) const { return token_.text == spelling; }
  bool at(TokenKind kind) const { return token_.kind == kind; }
  bool accept(std::string_view spelling) { return at(spelling) && (advance(), true); }
  bool accept(TokenKind kind) { return at(kind) && (advance(), true); }
  Token advance();
  void expect(std::string_view spelling);
  Token expect(TokenKind kind, std::string_view what);
  [[noreturn]] void unexpected(std::string_view wanted) const;
  void skip_token();
  void skip_brackets();
  Bookmark bookmark() const { return {lexer_, token_, previous_end_}; }
  void go_back(Bookmark&& place);

  Range range_from(uint32_t begin) const {
    return {&storage_.source, begin, begin < previous_end_ ? previous_end_ : begin};
  }
  Range range_of(const Token& token) const { return {&storage_.source, token.begin, token.end()}; }
  Tree leaf(Syntax kind, const Token& token) const {
    return {kind, 0, range_of(token), token.text};
  }
  Tree node(Syntax kind, const Range& range, std::string_view text, std::span<const Tree> children);
  Tree node(Syntax kind, const Range& range, std::string_view text,
            std::initializer_list<Tree> children);
  Mark mark() const { return {token_.begin, pending_.size()}; }
  void add(const Tree& child);
  Tree take_last();
  void count_nodes(size_t count) const;
  Tree finish(Syntax kind, const Mark& start, std::string_view text = {});
  Tree finish(Syntax kind, const Mark& start, const Range& range, std::string_view text = {});
  std::string_view keep(std::string_view text);

  // In expressions.cpp.
  using Rule = Tree (Parser::*)();
  bool at_expression() const;
  Tree sequence(Rule rule);
  Tree expressions();
  Tree item();
  Tree target();
  Tree expression();
  Tree lambda();
  Tree operation(int min_precedence);
  Tree comparison(uint32_t begin, const Tree& first);
  Tree prefixed(int min_precedence);
  Tree postfixed();
  Tree atom();
  Tree display(Syntax kind, Syntax comprehension_kind, std::string_view closer);
  Tree dict_item();
  Tree comprehension(Syntax kind, const Mark& start, std::string_view closer);
  void arguments();
  Tree argument();
  Tree index();

  // In strings.cpp.
  Tree strings();
  uint32_t string_text(const Quoting& quoting, uint32_t position, bool specification,
                       std::string& text);
  uint32_t escape(const Quoting& quoting, uint32_t position, std::string& text) const;
  uint32_t field(const Quoting& quoting, uint32_t position, std::string& text);
  void add_text(const Range& range, std::string& text);

  // In statements.cpp.
  Tree block(bool has_docstring = false);
  Tree statements(TokenKind closer, bool has_docstring);
  void simple_statements();
  Tree simple_statement();
  Tree assignment();
  Tree import_statement();
  Token dotted();
  Tree compound_statement();
  Tree if_statement();
  Tree else_block();
  Tree loop_statement();
  Tree with_statement();
  Tree try_statement();
  Tree other_statement();
  bool at_soft_keyword();

  // In definitions.cpp.
  Tree definition();
  Token defined_name();
  Tree function(std::span<const Tree> decorators);
  Tree class_definition(std::span<const Tree> decorators);
  std::vector<Parameter> parameters(std::string_view closer);
  Tree parameters_node(const Range& range, std::span<const Parameter> list);
  void read_type_comment(const Range& comment, bool signature, std::vector<Parameter>& list,
                         Tree& result);
  void read_signature(const Range& comment, std::vector<Parameter>& list, Tree& result);

  ParsedSource::Storage& storage_;
  Input input_;
  std::vector<Range> type_comments_;
  Lexer lexer_;
  Token token_;
  uint32_t previous_end_ = 0;
  uint32_t depth_ = 0;
  size_t nodes_ = 0;
  /// The children of the nodes that are still open.
  std::vector<Tree> pending_;
};

}  // namespace keyrail::script
