/* A plug-in for Oclgrind that counts what a GPU's memory would have to do for each access of a kernel.
 *
 * A request is what neighbouring work-items access at one instruction, in the same calls and in the same iterations of
 * the loops around it. A kernel must be built with -cl-opt-disable, which leaves its blocks in the order of the source.
 *
 * After each launch it prints a line for each figure and place: KERNEL FIGURE COST IDEAL PLACE, with tabs between. */
#include <oclgrind/Context.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>

#include <algorithm>
#include <array>

/* Oclgrind has loaded LLVM. These few functions of its stable C interface spare the tests LLVM's headers. */
extern "C" {
const void *LLVMGetInstructionParent(const void *instruction);
const void *LLVMGetBasicBlockParent(const void *block);
const void *LLVMGetFirstBasicBlock(const void *function);
const void *LLVMGetNextBasicBlock(const void *block);
const void *LLVMGetBasicBlockTerminator(const void *block);
unsigned LLVMGetNumSuccessors(const void *terminator);
const void *LLVMGetSuccessor(const void *terminator, unsigned index);
const char *LLVMGetValueName2(const void *value, size_t *length);
const char *LLVMGetDebugLocFilename(const void *instruction, unsigned *length);
unsigned LLVMGetDebugLocLine(const void *instruction);
}

namespace
{

using oclgrind::Memory;
using oclgrind::WorkGroup;
using oclgrind::WorkItem;

constexpr size_t request_items = 32;
constexpr size_t widest_access = 16; /* A wider one takes several requests. */
constexpr size_t sector_bytes = 32;
constexpr size_t banks = 32;
constexpr size_t bank_bytes = 4;
constexpr size_t mali_items = 16;
constexpr size_t mali_line_bytes = 64;

enum class access_kind {
    global_load,
    global_store,
    local_plain,
    local_atomic
};

struct request {
    access_kind kind;
    const std::string *place;
    size_t bytes;
    std::array<size_t, request_items> addresses; /* It is 0 for an item that takes no part. */
};

/* Gives the units of `unit_bytes` that the items from `first` on touch, in order, once for each item. */
std::vector<size_t> units_of(const request &asked, size_t first, size_t items, size_t unit_bytes)
{
    std::vector<size_t> units;
    for (size_t item = first; item < first + items; item++)
        if (size_t address = asked.addresses[item])
            for (size_t unit = address / unit_bytes; unit <= (address + asked.bytes - 1) / unit_bytes; unit++)
                units.push_back(unit);
    std::sort(units.begin(), units.end());
    return units;
}

std::vector<size_t> distinct(std::vector<size_t> units)
{
    units.erase(std::unique(units.begin(), units.end()), units.end());
    return units;
}

size_t most_on_one_bank(const std::vector<size_t> &words)
{
    std::array<size_t, banks> counts{};
    for (size_t word : words)
        counts[word % banks]++;
    return *std::max_element(counts.begin(), counts.end());
}

uint64_t mixed(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

/* Gives the calls that an item is in, outermost first. A stack shows its container only to a class derived from it. */
const std::deque<const llvm::Instruction *> &calls_of(const WorkItem *item)
{
    struct opened : std::stack<const llvm::Instruction *> {
        static const container_type &all(const std::stack<const llvm::Instruction *> &calls)
        {
            return calls.*&opened::c;
        }
    };
    return opened::all(item->getCallStack());
}

std::string source_line_of(const void *instruction)
{
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(instruction, &length);
    return std::string(file ? file : "", length) + ":" + std::to_string(LLVMGetDebugLocLine(instruction));
}

struct block_facts {
    size_t number;
    size_t loop_end; /* If the block starts a loop, this is the number after that of the loop's last block. */
};

struct open_loop {
    size_t call_depth;
    block_facts header;
    uint64_t iteration;
};

struct item_state {
    const void *block = nullptr;
    std::vector<open_loop> loops;
    uint64_t accesses = 0; /* A built-in function may make several in one instruction. */
};

class access_counter : public oclgrind::Plugin
{
  public:
    using Plugin::memoryLoad;
    using Plugin::memoryStore;
    using Plugin::Plugin;

    bool isThreadSafe() const override
    {
        return false;
    }

    void workGroupBegin(const WorkGroup *group) override
    {
        extents = group->getGroupSize();
        items.assign(extents.x * extents.y * extents.z, {});
        latest = nullptr;
    }

    void instructionExecuted(const WorkItem *item, const llvm::Instruction *, const oclgrind::TypedValue &) override
    {
        follow(item).accesses = 0;
    }

    void memoryLoad(const Memory *memory, const WorkItem *item, size_t address, size_t bytes) override
    {
        note(memory, item, access_kind::global_load, address, bytes);
    }

    void memoryStore(const Memory *memory, const WorkItem *item, size_t address, size_t bytes, const uint8_t *) override
    {
        note(memory, item, access_kind::global_store, address, bytes);
    }

    void memoryAtomicLoad(const Memory *memory, const WorkItem *item, oclgrind::AtomicOp, size_t address,
                          size_t bytes) override
    {
        if (memory->getAddressSpace() == oclgrind::AddrSpaceLocal)
            join_requests(item, access_kind::local_atomic, address, bytes);
        else
            note(memory, item, access_kind::global_store, address, bytes);
    }

    void workGroupBarrier(const WorkGroup *, uint32_t) override
    {
        count_requests();
    }

    void workGroupComplete(const WorkGroup *) override
    {
        count_requests();
    }

    void kernelEnd(const oclgrind::KernelInvocation *) override
    {
        for (const auto &[key, total] : totals)
            printf("%s\t%s\t%zu\t%zu\t%s\n", kernel.c_str(), key.first, total.first, total.second, key.second->c_str());
        totals.clear();
        places.clear();
        blocks.clear();
        kernel.clear();
    }

  private:
    std::string kernel;
    oclgrind::Size3 extents;
    std::vector<item_state> items;
    const WorkItem *latest = nullptr;
    size_t latest_number = 0;
    std::unordered_map<const void *, block_facts> blocks;
    std::unordered_map<uint64_t, std::string> places;
    std::unordered_map<uint64_t, request> requests;
    std::map<std::pair<const char *, const std::string *>, std::pair<size_t, size_t>> totals;

    /* A branch to a block that has been numbered already closes a loop. The first function to run is the kernel. */
    void find_loops(const void *function)
    {
        size_t length = 0;
        if (kernel.empty())
            kernel = LLVMGetValueName2(function, &length);
        size_t number = 0;
        for (const void *block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
            blocks[block] = {number++, 0};
            const void *branch = LLVMGetBasicBlockTerminator(block);
            for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
                if (auto target = blocks.find(LLVMGetSuccessor(branch, i)); target != blocks.end())
                    target->second.loop_end = number;
        }
    }

    void enter(std::vector<open_loop> &loops, const void *block, size_t call_depth)
    {
        if (!blocks.count(block))
            find_loops(LLVMGetBasicBlockParent(block));
        block_facts entered = blocks[block];
        auto has_left = [&](const open_loop &loop) {
            bool is_outside = entered.number < loop.header.number || entered.number >= loop.header.loop_end;
            return loop.call_depth > call_depth || (loop.call_depth == call_depth && is_outside);
        };
        while (!loops.empty() && has_left(loops.back()))
            loops.pop_back();
        if (!loops.empty() && loops.back().call_depth == call_depth && loops.back().header.number == entered.number)
            loops.back().iteration++;
        else if (entered.loop_end)
            loops.push_back({call_depth, entered, 0});
    }

    /* Brings the item's loops up to date. */
    item_state &follow(const WorkItem *item)
    {
        if (item != latest) {
            oclgrind::Size3 id = item->getLocalID();
            latest = item;
            latest_number = id.x + extents.x * (id.y + extents.y * id.z);
        }
        item_state &state = items[latest_number];
        if (state.block != item->getCurrentBlock()) {
            state.block = item->getCurrentBlock();
            enter(state.loops, state.block, item->getCallStack().size());
        }
        return state;
    }

    /* A place is the line of an access, and then those of the calls that led to it. */
    const std::string &place_of(const WorkItem *item)
    {
        const auto &calls = calls_of(item);
        uint64_t key = mixed(0, reinterpret_cast<uintptr_t>(item->getCurrentInstruction()));
        for (const void *call : calls)
            key = mixed(key, reinterpret_cast<uintptr_t>(call));
        std::string &place = places[key];
        if (place.empty()) {
            place = source_line_of(item->getCurrentInstruction());
            for (auto call = calls.rbegin(); call != calls.rend(); ++call)
                place += " < " + source_line_of(*call);
        }
        return place;
    }

    void note(const Memory *memory, const WorkItem *item, access_kind if_global, size_t address, size_t bytes)
    {
        if (memory->getAddressSpace() == oclgrind::AddrSpaceLocal)
            join_requests(item, access_kind::local_plain, address, bytes);
        else if (memory->getAddressSpace() == oclgrind::AddrSpaceGlobal)
            join_requests(item, if_global, address, bytes);
    }

    void join_requests(const WorkItem *item, access_kind kind, size_t address, size_t bytes)
    {
        item_state &state = follow(item);
        const std::string &place = place_of(item);
        uint64_t key = mixed(mixed(0, reinterpret_cast<uintptr_t>(&place)), latest_number / request_items);
        for (const open_loop &loop : state.loops)
            key = mixed(key, loop.iteration);
        for (size_t offset = 0; offset < bytes; offset += widest_access) {
            const request empty = {kind, &place, std::min(bytes - offset, widest_access), {}};
            request &joined = requests.try_emplace(mixed(key, state.accesses++), empty).first->second;
            joined.addresses[latest_number % request_items] = address + offset;
        }
    }

    void add(const char *figure, const request &asked, size_t cost, size_t ideal)
    {
        if (cost == 0)
            return;
        auto &total = totals[{figure, asked.place}];
        total.first += cost;
        total.second += ideal;
    }

    void count_global(const request &asked)
    {
        size_t bytes = distinct(units_of(asked, 0, request_items, 1)).size();
        add("sectors", asked, distinct(units_of(asked, 0, request_items, sector_bytes)).size(),
            (bytes + sector_bytes - 1) / sector_bytes);
        for (size_t first = 0; asked.kind == access_kind::global_load && first < request_items; first += mali_items)
            add("lines", asked, distinct(units_of(asked, first, mali_items, mali_line_bytes)).size(), 1);
    }

    /* A phase has as many items as could use every bank once. Items share a word for nothing, except in an atomic. */
    void count_local(const request &asked)
    {
        size_t phase_items = request_items / (asked.bytes > 2 * bank_bytes ? 4 : asked.bytes > bank_bytes ? 2 : 1);
        for (size_t first = 0; first < request_items; first += phase_items) {
            std::vector<size_t> words = units_of(asked, first, phase_items, bank_bytes);
            if (asked.kind == access_kind::local_atomic)
                add("atomics", asked, most_on_one_bank(words), 1);
            else
                add("banks", asked, most_on_one_bank(distinct(words)), 1);
        }
    }

    void count_requests()
    {
        for (const auto &[key, asked] : requests) {
            if (asked.kind == access_kind::global_load || asked.kind == access_kind::global_store)
                count_global(asked);
            else
                count_local(asked);
        }
        requests.clear();
    }
};

std::map<oclgrind::Context *, access_counter> counters;

} // namespace

extern "C" bool initializePlugins(oclgrind::Context *context)
{
    context->registerPlugin(&counters.try_emplace(context, context).first->second);
    return true;
}

extern "C" void releasePlugins(oclgrind::Context *context)
{
    context->unregisterPlugin(&counters.at(context));
    counters.erase(context);
}
