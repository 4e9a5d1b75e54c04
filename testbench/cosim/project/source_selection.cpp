#include "testbench/cosim/project/source_selection.h"

#include <algorithm>
#include <map>

namespace heddle {
namespace {

// Leaves the `line directives and the line breaks, so that all else keeps its place.
void blank_out(std::string& text, const Declaration& declaration) {
  for (std::size_t at = declaration.begin; at < declaration.end; ++at) {
    if (text.compare(at, 7, "\n`line ") == 0) {
      at = std::min(text.find('\n', at + 1), text.size()) - 1;
    } else if (text[at] != '\n') {
      text[at] = ' ';
    }
  }
}

// What a file uses shows only once it is preprocessed, and that depends on the files before it. So each round
// preprocesses the files known so far, and adds or moves what they lack, until nothing changes.
class Selector {
 public:
  Selector(SourceTree& tree, const std::string& top) : tree_(tree), preprocessor_(tree), top_(top) {}

  SourceSelection select() {
    found_ = tree_.always_read();
    const SourceFile* top_file = tree_.find_declaration({NameKind::kModule, top_}, "");
    found_.push_back(top_file);
    do {
      preprocess();
      find_used();
      // A package or a header can define macros that decide which modules are used, so those come first.
    } while (add_needed(NameKind::kMacro) || add_needed(NameKind::kPackage) ||
             add_needed(NameKind::kModule) || add_needed(NameKind::kInterface));

    SourceSelection selection{{}, top_file->path, preprocessor_.includes(), preprocessor_.errors(), order_};
    for (Unit& unit : units_) {
      bool is_used = unit.outline.has_other_text;
      for (const Declaration& declaration : unit.outline.declarations) {
        is_used |= used_.contains(&declaration);
        if (!used_.contains(&declaration)) blank_out(unit.text, declaration);
      }
      if (is_used) selection.files.push_back({unit.file->path, std::move(unit.text)});
    }
    return selection;
  }

 private:
  struct Unit {
    const SourceFile* file;
    std::string text;
    Outline outline;
  };
  struct Place {
    const SourceFile* file;
    const Declaration* declaration;
  };
  struct Uses {
    const SourceFile* file;
    const std::set<VerilogName>* names;
  };
  using Files = std::vector<const SourceFile*>;

  void place(const SourceFile* file, std::set<const SourceFile*>& seen, Files& order) {
    if (!seen.insert(file).second) return;
    for (const SourceFile* earlier : read_before_[file]) place(earlier, seen, order);
    order.push_back(file);
  }

  Files reading_order() {
    std::set<const SourceFile*> seen;
    Files order;
    for (const SourceFile* file : found_) place(file, seen, order);
    return order;
  }

  void preprocess() {
    order_ = reading_order();
    std::vector<std::string> texts = preprocessor_.run(order_);
    units_.clear();
    for (std::size_t index = 0; index < order_.size(); ++index) {
      Outline outline = outline_of(texts[index]);
      units_.push_back({order_[index], std::move(texts[index]), std::move(outline)});
    }
  }

  // A declaration is kept if its name may be used as any kind of thing, which errs on the safe side.
  void find_used() {
    declared_.clear();
    used_.clear();
    uses_.clear();
    for (const Unit& unit : units_) {
      for (const Declaration& declaration : unit.outline.declarations)
        declared_.emplace(declaration.name.text, Place{unit.file, &declaration});
      uses_.push_back({unit.file, &unit.outline.uses});
    }
    const auto keep = [&](const std::string& name) {
      for (auto [entry, end] = declared_.equal_range(name); entry != end; ++entry) {
        const auto [file, declaration] = entry->second;
        if (used_.insert(declaration).second) uses_.push_back({file, &declaration->uses});
      }
    };
    keep(top_);
    for (std::size_t next = 0; next < uses_.size(); ++next) {
      for (const VerilogName& name : *uses_[next].names) keep(name.text);
    }
  }

  const SourceFile* provider(const VerilogName& name, const SourceFile& user) {
    const auto [first, end] = declared_.equal_range(name.text);
    if (name.kind != NameKind::kMacro && first != end) return first->second.file;
    return tree_.find_declaration(name, user.path);
  }

  // Returns whether the files or their order changed.
  bool add_needed(NameKind kind) {
    const bool must_precede = kind == NameKind::kMacro || kind == NameKind::kPackage;
    for (const auto [user, names] : uses_) {
      for (const VerilogName& name : *names) {
        const SourceFile* file = name.kind == kind ? provider(name, *user) : nullptr;
        Files& list = must_precede ? read_before_[user] : found_;
        if (file != nullptr && std::ranges::count(list, file) == 0) list.push_back(file);
      }
    }
    return reading_order() != order_;
  }

  SourceTree& tree_;
  Preprocessor preprocessor_;
  std::string top_;
  // These two only grow, so the rounds end.
  Files found_;
  std::map<const SourceFile*, Files> read_before_;

  // The last round.
  Files order_;
  std::vector<Unit> units_;
  std::multimap<std::string, Place> declared_;
  std::set<const Declaration*> used_;
  std::vector<Uses> uses_;
};

}  // namespace

SourceSelection select_sources(SourceTree& tree, const std::string& top) {
  return Selector(tree, top).select();
}

}  // namespace heddle
