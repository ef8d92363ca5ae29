// The pool of threads that runs a parallel loop where the host has set no hook.
//
// One caller at a time owns the pool; any other, and a task that has a parallel loop itself, runs its loop alone. The
// owner describes the job and offers seats. A worker that takes one claims iterations until none is left, and then
// counts itself as finished. The owner claims iterations too, withdraws the seats that are left, and waits for the
// workers that took one. So no worker reads a job that is over, and no job waits for a worker to wake.
//
// Each counter has a line of the cache to itself.

core.global "private" @tessir.is_owned size 8 = unit {alignment = 64}
// The number of free seats, or -1 to make the workers end.
core.global "private" @tessir.seats size 8 = unit {alignment = 64}
core.global "private" @tessir.next_iteration size 8 = unit {alignment = 64}
core.global "private" @tessir.finished size 8 = unit {alignment = 64}
core.global "private" @tessir.sleepers size 8 = unit {alignment = 64}

core.global "private" @tessir.task size 8 = unit {alignment = 64}
core.global "private" @tessir.closure size 8 = unit {alignment = 8}
core.global "private" @tessir.count size 8 = unit {alignment = 8}

// These are larger than the types of pthreads are on any system.
core.global "private" @tessir.mutex size 128 = unit {alignment = 64}
core.global "private" @tessir.wake_up size 128 = unit {alignment = 64}

// The process that has started the workers, their number, and room for 1,024.
core.global "private" @tessir.process size 4 = unit {alignment = 4}
core.global "private" @tessir.worker_count size 8 = unit {alignment = 8}
core.global "private" @tessir.workers size 8192 = unit {alignment = 8}

func.func private @tessir.parallel_for(%task: !ptr, %closure: !ptr, %count: index, %threads: index) attributes {no_inline} {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %number = arith.constant 4 : index
  %hook, %is_set = call @tessir.hook(%number) : (index) -> (!ptr, i1)
  %has_work = arith.cmpi sgt, %count, %zero : index
  %uses_hook = arith.andi %is_set, %has_work : i1
  cf.cond_br %uses_hook, ^hooked, ^default
^hooked:
  core.call_indirect %hook(%task, %closure, %count, %threads) : !ptr, (!ptr, !ptr, index, index) -> ()
  return
^default:
  %is_shared = arith.cmpi sgt, %count, %one : index
  cf.cond_br %is_shared, ^claim, ^alone
^claim:
  %is_owned = core.address_of @tessir.is_owned : !ptr
  %was_owned = core.compare_exchange %is_owned, %zero, %one : !ptr, index
  %owns = arith.cmpi eq, %was_owned, %zero : index
  cf.cond_br %owns, ^together, ^alone
^together:
  %busy_threads = arith.minsi %threads, %count : index
  %helpers = arith.subi %busy_threads, %one : index
  call @tessir.share(%task, %closure, %count, %helpers) : (!ptr, !ptr, index, index) -> ()
  core.store atomic %zero, %is_owned : !ptr, index
  return
^alone:
  scf.for %i = %zero to %count step %one {
    core.call_indirect %task(%closure, %i) : !ptr, (!ptr, index) -> ()
  }
  return
}

// Runs a job as the owner of the pool.
func.func private @tessir.share(%task: !ptr, %closure: !ptr, %count: index, %helpers: index) {
  %zero = arith.constant 0 : index
  %task_place = core.address_of @tessir.task : !ptr
  %closure_place = core.address_of @tessir.closure : !ptr
  %count_place = core.address_of @tessir.count : !ptr
  %next_iteration = core.address_of @tessir.next_iteration : !ptr
  %finished = core.address_of @tessir.finished : !ptr
  %seats = core.address_of @tessir.seats : !ptr
  core.store %task, %task_place {alignment = 8} : !ptr, !ptr
  core.store %closure, %closure_place {alignment = 8} : !ptr, !ptr
  core.store %count, %count_place {alignment = 8} : !ptr, index
  core.store %zero, %next_iteration {alignment = 8} : !ptr, index
  core.store %zero, %finished {alignment = 8} : !ptr, index
  core.store atomic %helpers, %seats : !ptr, index
  call @tessir.summon_workers(%helpers) : (index) -> ()
  call @tessir.run_iterations() : () -> ()
  cf.br ^withdraw(%zero : index)
^withdraw(%expected: index):
  %left = core.compare_exchange %seats, %expected, %zero : !ptr, index
  %is_withdrawn = arith.cmpi eq, %left, %expected : index
  cf.cond_br %is_withdrawn, ^wait, ^withdraw(%left : index)
^wait:
  %taken = arith.subi %helpers, %left : index
  %done = core.load atomic %finished : !ptr, index
  %is_over = arith.cmpi eq, %done, %taken : index
  cf.cond_br %is_over, ^over, ^linger
^linger:
  call @tessir.await_change(%finished, %done) : (!ptr, index) -> ()
  cf.br ^wait
^over:
  return
}

func.func private @tessir.run_iterations() {
  %one = arith.constant 1 : index
  %task_place = core.address_of @tessir.task : !ptr
  %closure_place = core.address_of @tessir.closure : !ptr
  %count_place = core.address_of @tessir.count : !ptr
  %next_iteration = core.address_of @tessir.next_iteration : !ptr
  %task = core.load %task_place {alignment = 8} : !ptr, !ptr
  %closure = core.load %closure_place {alignment = 8} : !ptr, !ptr
  %count = core.load %count_place {alignment = 8} : !ptr, index
  cf.br ^claim
^claim:
  %i = call @tessir.fetch_add(%next_iteration, %one) : (!ptr, index) -> index
  %is_left = arith.cmpi ult, %i, %count : index
  cf.cond_br %is_left, ^run, ^done
^run:
  core.call_indirect %task(%closure, %i) : !ptr, (!ptr, index) -> ()
  cf.br ^claim
^done:
  return
}

func.func private @tessir.fetch_add(%counter: !ptr, %amount: index) -> index {
  %first = core.load atomic %counter : !ptr, index
  cf.br ^attempt(%first : index)
^attempt(%expected: index):
  %sum = arith.addi %expected, %amount : index
  %found = core.compare_exchange %counter, %expected, %sum : !ptr, index
  %is_added = arith.cmpi eq, %found, %expected : index
  cf.cond_br %is_added, ^done, ^attempt(%found : index)
^done:
  return %found : index
}

// Watches a counter for a moment, and lets another thread have the core if it stays as it is.
func.func private @tessir.await_change(%counter: !ptr, %old: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %looks = arith.constant 2000 : index
  cf.br ^look(%looks : index)
^look(%left: index):
  %now = core.load atomic %counter : !ptr, index
  %has_changed = arith.cmpi ne, %now, %old : index
  cf.cond_br %has_changed, ^done, ^unchanged
^unchanged:
  %fewer = arith.subi %left, %one : index
  %gives_up = arith.cmpi eq, %fewer, %zero : index
  cf.cond_br %gives_up, ^yield, ^look(%fewer : index)
^yield:
  %0 = core.call_c "sched_yield"() : () -> i32
  cf.br ^done
^done:
  return
}

func.func private @tessir.work(%unused: !ptr) -> !ptr {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %seats = core.address_of @tessir.seats : !ptr
  %finished = core.address_of @tessir.finished : !ptr
  cf.br ^idle
^idle:
  %free = call @tessir.await_seats() : () -> index
  %ends = arith.cmpi slt, %free, %zero : index
  cf.cond_br %ends, ^end, ^sit
^sit:
  %fewer = arith.subi %free, %one : index
  %found = core.compare_exchange %seats, %free, %fewer : !ptr, index
  %has_seat = arith.cmpi eq, %found, %free : index
  cf.cond_br %has_seat, ^help, ^idle
^help:
  call @tessir.run_iterations() : () -> ()
  %0 = call @tessir.fetch_add(%finished, %one) : (!ptr, index) -> index
  cf.br ^idle
^end:
  return %unused : !ptr
}

// Gives the number of free seats once it is not zero. The parallel loops of one call follow each other closely, and
// waking a thread takes longer than many of them do. So a worker watches for 2 ms before it sleeps.
func.func private @tessir.await_seats() -> index {
  %zero = arith.constant 0 : index
  %patience = arith.constant 2000 : i64
  %seats = core.address_of @tessir.seats : !ptr
  cf.br ^awake
^awake:
  %start = call @tessir.now() : () -> i64
  cf.br ^watch
^watch:
  call @tessir.await_change(%seats, %zero) : (!ptr, index) -> ()
  %free = core.load atomic %seats : !ptr, index
  %has_news = arith.cmpi ne, %free, %zero : index
  cf.cond_br %has_news, ^done, ^quiet
^quiet:
  %now = call @tessir.now() : () -> i64
  %waited = arith.subi %now, %start : i64
  %is_patient = arith.cmpi ult, %waited, %patience : i64
  cf.cond_br %is_patient, ^watch, ^sleep
^sleep:
  call @tessir.sleep() : () -> ()
  cf.br ^awake
^done:
  return %free : index
}

// A worker counts itself before it looks at the seats, and the owner offers them before it looks at the count. So at
// least one of them sees the other.
func.func private @tessir.sleep() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %minus_one = arith.constant -1 : index
  %seats = core.address_of @tessir.seats : !ptr
  %sleepers = core.address_of @tessir.sleepers : !ptr
  %mutex = core.address_of @tessir.mutex : !ptr
  %wake_up = core.address_of @tessir.wake_up : !ptr
  %0 = core.call_c "pthread_mutex_lock"(%mutex) : (!ptr) -> i32
  %1 = call @tessir.fetch_add(%sleepers, %one) : (!ptr, index) -> index
  %free = core.load atomic %seats : !ptr, index
  %is_quiet = arith.cmpi eq, %free, %zero : index
  scf.if %is_quiet {
    %2 = core.call_c "pthread_cond_wait"(%wake_up, %mutex) : (!ptr, !ptr) -> i32
  }
  %3 = call @tessir.fetch_add(%sleepers, %minus_one) : (!ptr, index) -> index
  %4 = core.call_c "pthread_mutex_unlock"(%mutex) : (!ptr) -> i32
  return
}

func.func private @tessir.wake_workers() {
  %mutex = core.address_of @tessir.mutex : !ptr
  %wake_up = core.address_of @tessir.wake_up : !ptr
  %0 = core.call_c "pthread_mutex_lock"(%mutex) : (!ptr) -> i32
  %1 = core.call_c "pthread_cond_broadcast"(%wake_up) : (!ptr) -> i32
  %2 = core.call_c "pthread_mutex_unlock"(%mutex) : (!ptr) -> i32
  return
}

// Sees to it that `wanted` workers are awake, as far as the system gives threads.
func.func private @tessir.summon_workers(%wanted: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %room = arith.constant 1024 : index
  %sleepers = core.address_of @tessir.sleepers : !ptr
  %worker_count = core.address_of @tessir.worker_count : !ptr
  %needed = arith.minsi %wanted, %room : index
  %asleep = core.load atomic %sleepers : !ptr, index
  %known = core.load %worker_count {alignment = 8} : !ptr, index
  %some_sleep = arith.cmpi ne, %asleep, %zero : index
  %some_lack = arith.cmpi slt, %known, %needed : index
  %has_to_act = arith.ori %some_sleep, %some_lack : i1
  scf.if %has_to_act {
    %running = func.call @tessir.own_workers() : () -> index
    func.call @tessir.wake_workers() : () -> ()
    scf.for %i = %running to %needed step %one {
      func.call @tessir.start_worker() : () -> ()
    }
  }
  return
}

// The number of workers of this process. The pool starts empty in a new one, also in the child of a fork.
func.func private @tessir.own_workers() -> index {
  %zero = arith.constant 0 : index
  %process = core.address_of @tessir.process : !ptr
  %worker_count = core.address_of @tessir.worker_count : !ptr
  %starter = core.load %process {alignment = 4} : !ptr, i32
  %this = core.call_c "getpid"() : () -> i32
  %is_new = arith.cmpi ne, %starter, %this : i32
  scf.if %is_new {
    %sleepers = core.address_of @tessir.sleepers : !ptr
    %mutex = core.address_of @tessir.mutex : !ptr
    %wake_up = core.address_of @tessir.wake_up : !ptr
    %defaults = core.null : !ptr
    %0 = core.call_c "pthread_mutex_init"(%mutex, %defaults) : (!ptr, !ptr) -> i32
    %1 = core.call_c "pthread_cond_init"(%wake_up, %defaults) : (!ptr, !ptr) -> i32
    core.store atomic %zero, %sleepers : !ptr, index
    core.store %zero, %worker_count {alignment = 8} : !ptr, index
    core.store %this, %process {alignment = 4} : !ptr, i32
  }
  %running = core.load %worker_count {alignment = 8} : !ptr, index
  return %running : index
}

// A worker gets the stack that a main thread has, where some systems would give it far less.
func.func private @tessir.start_worker() {
  %success = arith.constant 0 : i32
  %stack_bytes = arith.constant 8388608 : index
  %attributes = core.slot 128 {alignment = 16} : !ptr
  %workers = core.address_of @tessir.workers : !ptr
  %worker_count = core.address_of @tessir.worker_count : !ptr
  %work = core.address_of @tessir.work : !ptr
  %nothing = core.null : !ptr
  %running = core.load %worker_count {alignment = 8} : !ptr, index
  %handle = core.offset inbounds %workers[%running * 8] : !ptr
  %0 = core.call_c "pthread_attr_init"(%attributes) : (!ptr) -> i32
  %1 = core.call_c "pthread_attr_setstacksize"(%attributes, %stack_bytes) : (!ptr, index) -> i32
  %status = core.call_c "pthread_create"(%handle, %attributes, %work, %nothing) : (!ptr, !ptr, !ptr, !ptr) -> i32
  %2 = core.call_c "pthread_attr_destroy"(%attributes) : (!ptr) -> i32
  %has_started = arith.cmpi eq, %status, %success : i32
  %started = arith.index_castui %has_started : i1 to index
  %more = arith.addi %running, %started : index
  core.store %more, %worker_count {alignment = 8} : !ptr, index
  return
}

// Ends the workers before their code is unloaded. It keeps the pool, so a later loop runs alone. If a loop is still
// running, the process is ending, and takes the workers with it.
func.func private @tessir.stop_workers() attributes {core.destructor} {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant -1 : index
  %is_owned = core.address_of @tessir.is_owned : !ptr
  %was_owned = core.compare_exchange %is_owned, %zero, %one : !ptr, index
  %owns = arith.cmpi eq, %was_owned, %zero : index
  scf.if %owns {
    %seats = core.address_of @tessir.seats : !ptr
    %workers = core.address_of @tessir.workers : !ptr
    %no_result = core.null : !ptr
    %running = func.call @tessir.own_workers() : () -> index
    core.store atomic %end, %seats : !ptr, index
    func.call @tessir.wake_workers() : () -> ()
    scf.for %i = %zero to %running step %one {
      %place = core.offset inbounds %workers[%i * 8] : !ptr
      %handle = core.load %place {alignment = 8} : !ptr, index
      %0 = core.call_c "pthread_join"(%handle, %no_result) : (index, !ptr) -> i32
    }
  }
  return
}
